"""Satellite gravity on a working grid, and the features made from it."""
