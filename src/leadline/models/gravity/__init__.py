"""Published estimators of depth from gravity."""
