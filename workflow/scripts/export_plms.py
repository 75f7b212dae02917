from idiophone.stages._job import run
from idiophone.stages.exports import export_plms

run(export_plms, snakemake.log[0], snakemake.wildcards, snakemake.output[0])
