from idiophone.stages._job import run
from idiophone.stages.microphone import write_microphone

run(write_microphone, snakemake.log[0], snakemake.wildcards, snakemake.output[0])
