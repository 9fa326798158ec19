"""Readers of multispectral imagery, one module per kind of delivery."""
