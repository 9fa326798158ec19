"""Planning, validation, provenance and publishing. Only this package knows of Snakemake."""
