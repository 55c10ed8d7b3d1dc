# Always loaded, also beside --profile slurm.
cores: all
# The workflow has its own locks, which a killed run cannot leave behind.
nolock: true
rerun-incomplete: true
scheduler: greedy
# A stage starts a process of its own, which is quicker than another Snakemake.
force-use-threads: true
# Snakemake waits for this span before it exits.
max-jobs-per-timespan: 100/0s
