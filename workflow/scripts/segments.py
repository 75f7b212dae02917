from idiophone.stages._job import run
from idiophone.stages.segments import write_segments

run(write_segments, snakemake.log[0], snakemake.wildcards, snakemake.output[0])
