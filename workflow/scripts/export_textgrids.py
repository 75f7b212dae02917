from idiophone.stages._job import run
from idiophone.stages.exports import export_textgrids

run(export_textgrids, snakemake.log[0], snakemake.wildcards, snakemake.output[0])
