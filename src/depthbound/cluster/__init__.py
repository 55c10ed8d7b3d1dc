"""The sweep of solves, Ray, and what Slurm says of a job."""
