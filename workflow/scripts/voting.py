from idiophone.stages._job import run
from idiophone.stages.voting import write_voting

run(write_voting, snakemake.log[0], snakemake.wildcards, snakemake.output[0])
