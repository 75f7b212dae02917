from idiophone.stages._job import run
from idiophone.stages.trait import write_trait

run(write_trait, snakemake.log[0], snakemake.wildcards, snakemake.output[0])
