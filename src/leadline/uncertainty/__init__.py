"""Spatial folds and the calibration of prediction intervals."""
