"""Estimators that need neither learning nor gravity: a spline, and two regressions."""
