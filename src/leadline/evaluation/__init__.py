"""Scores on withheld depths."""
