"""Timings and real-data accuracy: `python -m benchmarks --help`."""
