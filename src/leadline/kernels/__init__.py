"""Compiled numerical routines. They take and return arrays, and know no file or setting."""
