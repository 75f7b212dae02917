from idiophone.stages._job import run
from idiophone.stages.listen import write_heard

run(write_heard, snakemake.log[0], snakemake.wildcards, list(snakemake.output))
