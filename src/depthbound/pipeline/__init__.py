"""What the Snakefile calls: the plan of a run, its locks, and its stages."""
