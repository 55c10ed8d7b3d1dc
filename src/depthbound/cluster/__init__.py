"""Ray, Slurm, and the lifetime of processes."""
