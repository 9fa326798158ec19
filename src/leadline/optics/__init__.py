"""Imagery: from a delivery to remote-sensing reflectance, and the features made from it."""
