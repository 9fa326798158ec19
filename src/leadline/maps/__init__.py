"""Predicting, writing, merging and exporting maps."""
