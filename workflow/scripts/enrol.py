from idiophone.stages._job import run
from idiophone.stages.enrol import write_model

run(write_model, snakemake.log[0], snakemake.wildcards, snakemake.output[0])
