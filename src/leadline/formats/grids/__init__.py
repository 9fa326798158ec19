"""Readers of gravity and elevation grids, one module per format."""
