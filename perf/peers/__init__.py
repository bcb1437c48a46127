"""Sluice against DuckDB, Polars, chDB and Vortex: `./dev bench peers --help`.

`workloads` says what is asked of the `tables`, in the terms of `query`, and `engines` says it to
each engine. A section, such as `compare` or `sizes`, is a module with a `run(settings, report)`.
"""
