"""The estimators of the optical paper, which see one pixel at a time."""
