# Always loaded, also beside --profile slurm.
cores: all
# The workflow has its own locks, which a killed run cannot leave behind.
nolock: true
rerun-incomplete: true
scheduler: greedy
