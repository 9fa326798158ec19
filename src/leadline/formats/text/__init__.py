"""Delimited text, workbooks, timestamps and tide tables."""
