# Any other scheduler, through snakemake-executor-plugin-cluster-generic: pip install '.[cluster]'
executor: cluster-generic
# For PBS. The job script is added at the end; change the command to suit your scheduler.
cluster-generic-submit-cmd: qsub -V -l select=1:ncpus={threads}:mem={resources.mem_mb}mb -l walltime={resources.runtime}:00
cluster-generic-cancel-cmd: qdel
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
