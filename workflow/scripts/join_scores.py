from idiophone.cache.conditions import save_condition
from idiophone.cache.job import job
from idiophone.evaluation.scores import Scores, one_after_another

with job(snakemake):
    scores = one_after_another([*map(Scores.load, snakemake.input.parts)])
    save_condition(scores, snakemake.output.scores, snakemake.output.accuracy)
