executor: slurm
jobs: 2
# A job that hits its time limit, is preempted or loses a node is submitted again this often, and goes on.
retries: 5
latency-wait: 60
seconds-between-status-checks: 3
slurm-init-seconds-before-status-checks: 3

default-resources:
  # slurm_account: my-account
  # slurm_partition: my-partition
  runtime: 10 # minutes, at least. Each stage asks for the time and memory that the study needs.

set-resources:
  solve: # one Ray cluster over the whole allocation; `depthbound status` helps to size it
    nodes: 2
    cpus_per_task: 2 # CPUs on each node
    runtime: 60 # minutes
