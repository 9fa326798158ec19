"""Readers and writers of files. `leadline.config.formats` lists the readers."""
