from idiophone.stages._job import run
from idiophone.stages.aligner import write_aligner

run(write_aligner, snakemake.log[0], snakemake.wildcards, snakemake.output[0])
