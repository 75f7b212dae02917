from idiophone.cache.job import job
from idiophone.cache.summaries import make_summaries, save_summaries

with job(snakemake):
    save_summaries(snakemake.output.summaries, make_summaries(snakemake.input, snakemake.params))
