from idiophone.stages._job import run
from idiophone.stages.split import write_split

run(write_split, snakemake.log[0], snakemake.wildcards, snakemake.output[0])
