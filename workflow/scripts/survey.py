from idiophone.stages._job import run
from idiophone.stages.survey import write_survey

run(write_survey, snakemake.log[0], snakemake.wildcards, snakemake.output[0])
