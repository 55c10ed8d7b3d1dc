"""What the Snakefile calls: a run, and its stages."""
