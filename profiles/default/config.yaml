# Always loaded, also beside --profile slurm.
cores: all
# The workflow has its own locks, which a killed run cannot leave behind.
nolock: true
rerun-incomplete: true
# Each stage starts its own process, so it needs no second Snakemake around it.
force-use-threads: true
scheduler: greedy
