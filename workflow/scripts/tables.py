from idiophone.stages._job import run
from idiophone.stages.tables import write_tables

run(write_tables, snakemake.log[0], snakemake.wildcards, snakemake.output[0])
