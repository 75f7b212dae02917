#!/bin/sh
# properties = {properties}
# A template for Snakemake, so braces are doubled. The job enters the working folder, and leaves its
# exit code there for cluster.py, unless a signal ends it.
job=${{SLURM_JOB_ID:-${{PBS_JOBID:-${{LSB_JOBID:-$JOB_ID}}}}}}
notes=.snakemake/idiophone-jobs
trap 'code=$?; [ -z "$job" ] || {{ mkdir -p $notes && echo $code >"$notes/${{job%%.*}}"; }}' EXIT
trap 'trap - EXIT; exit 1' HUP INT QUIT ALRM TERM USR1 USR2 XCPU
{exec_job}
