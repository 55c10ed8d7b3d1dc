executor: slurm
jobs: 2
# A job that hits its time limit or loses a node is submitted again this often, and goes on.
retries: 5
latency-wait: 60
# squeue works on clusters without accounting too.
slurm-status-command: squeue
slurm-init-seconds-before-status-checks: 5
seconds-between-status-checks: 5

default-resources:
  # slurm_account: my-account
  # slurm_partition: my-partition
  runtime: 20 # minutes for each analysis stage; they share one job
  mem_mb: 1000 # likewise

set-resources:
  solve: # one Ray cluster over the whole allocation; `depthbound status` helps to size it
    nodes: 2
    cpus_per_task: 2 # CPUs on each node
    mem_mb_per_cpu: 1000 # Ray takes up to 1000 on each node, and large cases wait for memory
    runtime: 60 # minutes

set-threads:
  figures: 1
