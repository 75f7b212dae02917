from idiophone.stages._job import run
from idiophone.stages.pronounce import write_pronunciations

run(write_pronunciations, snakemake.log[0], snakemake.wildcards, snakemake.output[0])
