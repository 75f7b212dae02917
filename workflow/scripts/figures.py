from idiophone.stages._job import run
from idiophone.stages.figures import write_figures

run(write_figures, snakemake.log[0], snakemake.wildcards, snakemake.output[0])
