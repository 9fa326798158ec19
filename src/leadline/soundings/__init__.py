"""Measured depths: from sources to one screened table."""
