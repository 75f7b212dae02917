from idiophone.stages._job import run
from idiophone.stages.report import write_report

run(write_report, snakemake.log[0], snakemake.wildcards, snakemake.output[0])
