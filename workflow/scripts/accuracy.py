from idiophone.stages._job import run
from idiophone.stages.accuracy import write_accuracy

run(write_accuracy, snakemake.log[0], snakemake.wildcards, snakemake.output[0])
