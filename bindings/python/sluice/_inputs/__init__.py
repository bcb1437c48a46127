"""Rows from outside: files, tables that may be edited later, and rows to append."""
