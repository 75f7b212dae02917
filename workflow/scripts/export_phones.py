from idiophone.stages._job import run
from idiophone.stages.exports import export_phones

run(export_phones, snakemake.log[0], snakemake.wildcards, snakemake.output[0])
