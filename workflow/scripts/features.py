from idiophone.stages._job import run
from idiophone.stages.features import write_features

run(write_features, snakemake.log[0], snakemake.wildcards, snakemake.output[0])
