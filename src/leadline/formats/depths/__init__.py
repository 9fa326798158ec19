"""Readers of measured depths, one module per format."""
