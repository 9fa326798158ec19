"""Every config key, with its default and help. Imports no science, so that it loads at once."""
