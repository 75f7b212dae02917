from idiophone.stages._job import run
from idiophone.stages.check import write_check

run(write_check, snakemake.log[0], snakemake.wildcards, snakemake.output[0])
