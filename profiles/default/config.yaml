# Snakemake reads this on every run; options on the command line take precedence.
rerun-incomplete: true
scheduler: greedy
max-checksum-file-size: 0  # a scene's description can stay the same while its pixels change
