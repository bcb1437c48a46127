"""Sluice against Spark's own cache serializers: `./dev bench spark --help`."""
