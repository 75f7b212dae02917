from idiophone.cache.conditions import load_enrolment, save_condition
from idiophone.cache.job import job
from idiophone.cache.speech import StoredSpeech
from idiophone.evaluation.scores import Scores
from idiophone.support.sampling import part_of

TRIAL_COST_FRAMES = 1000  # so that no part gets the memory of very many short trials

with job(snakemake):
    enrolment = load_enrolment(snakemake.input.model, snakemake.params.system)
    speech = StoredSpeech(**snakemake.input)
    trials = speech.trials(snakemake.params.seconds)
    if part := snakemake.wildcards.get("trials"):
        trials = trials.where(part_of(trials["frames"] + TRIAL_COST_FRAMES, part))
    scores = Scores.of(
        trials,
        list(enrolment.speakers),
        enrolment.system.streams(),
        enrolment.score(speech.clips(trials)),
        snakemake.params.labels | {"protocol": speech.split.protocol, "band": speech.band},
        enrolment.details(speech.whole_clips(trials.of(enrolment.speakers).utterances["key"])),
    )
    if part:
        scores.save(snakemake.output.scores, exact=True)
    else:
        save_condition(scores, snakemake.output.scores, snakemake.output.accuracy)
