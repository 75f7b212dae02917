from idiophone.stages._job import run
from idiophone.stages.exports import export_scores

run(export_scores, snakemake.log[0], snakemake.wildcards, snakemake.output[0])
