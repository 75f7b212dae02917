from idiophone.stages._job import run
from idiophone.stages.score import write_scores

run(write_scores, snakemake.log[0], snakemake.wildcards, *snakemake.output)
