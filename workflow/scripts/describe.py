from idiophone.stages._job import run
from idiophone.stages.describe import write_description

run(write_description, snakemake.log[0], snakemake.wildcards, *snakemake.output)
