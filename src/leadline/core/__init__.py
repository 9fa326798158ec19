"""Grids, sensors, units, quality codes and limits, which every other package shares."""
