from idiophone.cache.answers import extract_answers, save_answers
from idiophone.cache.job import job
from idiophone.cache.speech import StoredSpeech
from idiophone.support.plugins import from_recipe

with job(snakemake):
    speech, kind = StoredSpeech(**snakemake.input), snakemake.wildcards.clips
    if kind == "train":
        groups = list(speech.training().values())
    elif kind == "test":
        groups = [speech.clips(speech.trials(snakemake.params.seconds))]
    else:
        sides = ("dev", "unused") if kind == "whole-other" else [kind.removeprefix("whole-")]
        groups = [[clip for _, clip in speech.wholes(*sides)]]
    extractors = [*map(from_recipe, snakemake.params.extractors)]
    answers = extract_answers(extractors, groups, snakemake.wildcards.get("part", "1of1"))
    save_answers(snakemake.output.answers, answers)
