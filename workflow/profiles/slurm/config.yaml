# Slurm, through snakemake-executor-plugin-slurm: pip install '.[cluster]'
executor: slurm
jobs: 100
local-cores: 2
latency-wait: 60
retries: 2 # each retry doubles a job's memory and time

# Jobs of a few seconds are submitted together.
groups:
  score: score
  unknown_distance: combine
  several_microphones: combine
  voting: voting
group-components:
  score: 4
  combine: 8
  voting: 8

# default-resources:
#   slurm_account: my-project
#   slurm_partition: short
