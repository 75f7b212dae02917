from idiophone.stages._job import run
from idiophone.stages.rebuild import write_recogniser

run(write_recogniser, snakemake.log[0], snakemake.wildcards, snakemake.output[0])
