from idiophone.stages._job import run
from idiophone.stages.combine import write_combined

run(write_combined, snakemake.log[0], snakemake.wildcards, *snakemake.output)
