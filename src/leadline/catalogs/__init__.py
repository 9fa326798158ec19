"""Remote data. All network code is in this package."""
