# Slurm, through snakemake-executor-plugin-slurm: pip install '.[cluster]'
executor: slurm
# The default, sacct, needs Slurm's accounting, and the plugin misreads its word for a cancelled job.
slurm-status-command: squeue
# The plugin forgets its jobs, and waits for ever, when this many queries in a row have failed.
slurm-status-attempts: 600
max-status-checks-per-second: 1
# default-resources:
#   slurm_account: my-project
#   slurm_partition: short

jobs: 100 # in the queue at once
cores: 8 # the most that one job may ask for
local-cores: 2 # on the submitting machine
latency-wait: 60 # seconds for a job's output to show on a network file system
retries: 2 # each retry doubles a job's memory and time
# All but the source cache: a node may be unable to write to the home folder.
shared-fs-usage: [input-output, persistence, software-deployment, sources, storage-local-copies]

# Short jobs are submitted together. They run side by side, on one core each. A large scoring is
# divided among jobs of `score_part`, which stay apart.
groups:
  score: score
  unknown_distance: combine
  several_microphones: combine
  voting: voting
group-components:
  score: 4
  combine: 8
  voting: 8
