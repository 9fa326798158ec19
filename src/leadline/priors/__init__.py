"""Depth and its uncertainty before any sounding is seen."""
