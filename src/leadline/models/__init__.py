"""Depth estimators. `leadline.config.models` lists them."""
