"""Solving many cases: the store, the Ray cluster and the Slurm allocation."""
