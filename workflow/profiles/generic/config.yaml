# Slurm or PBS, through snakemake-executor-plugin-cluster-generic: pip install '.[cluster]'
# docs/clusters.md shows how to add another scheduler. What follows a ? is Python.
__use_yte__: true
__definitions__:
  - from idiophone.planning.cluster import JOB_SCRIPT, first_on_path, status_command
  - submitter = first_on_path("sbatch", "qsub")

executor: cluster-generic
jobscript: ?JOB_SCRIPT
# Snakemake adds the job script at the end. The command must print the job's number.
cluster-generic-submit-cmd:
  ?if submitter == "sbatch": >-
    mkdir -p logs/scheduler &&
    sbatch --parsable --export=ALL --job-name={name} --output=logs/scheduler/%j.log
    --cpus-per-task={threads} --mem={resources.mem_mb} --time={resources.runtime}
    $([ {resources.gpu} = 0 ] || echo --gpus={resources.gpu})
  ?else: >-
    mkdir -p logs/scheduler &&
    qsub -V -j oe -o logs/scheduler/ -l walltime={resources.runtime}:00
    -l select=1:ncpus={threads}:mem={resources.mem_mb}mb$([ {resources.gpu} = 0 ] || echo :ngpus={resources.gpu})
# The command in quotes lists your unfinished jobs. Without it, a killed job is waited for in vain.
cluster-generic-status-cmd:
  ?if submitter == "sbatch": ?status_command("squeue --all --noheader --format=%A --user=$(id -u)")
  ?elif submitter == "qsub": ?status_command("qstat -u $(id -un)")
  ?else: null
cluster-generic-cancel-cmd:
  ?if submitter == "sbatch": scancel
  ?else: qdel
default-resources:
  gpu: 0 # the submit command needs a value for every rule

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
