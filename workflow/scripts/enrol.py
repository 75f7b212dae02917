from idiophone.cache.conditions import load_enrolment, save_enrolment
from idiophone.cache.job import job
from idiophone.cache.speech import StoredSpeech
from idiophone.support.plugins import from_recipe
from idiophone.systems.enrolment import Enrolment

with job(snakemake):
    system, step = from_recipe(snakemake.params.system), snakemake.params.get("step")
    speech = StoredSpeech(**snakemake.input).training(
        system.train_seconds, system.enrols_whole_utterances
    )
    if step == "background":
        enrolment = Enrolment.without_speakers(system, speech)
    elif step == "speakers":
        enrolment = load_enrolment(snakemake.input.background, snakemake.params.system)
        enrolment.add(speech)
        enrolment.background = {}  # it has its own file
    else:
        enrolment = Enrolment.train(system, speech)
    save_enrolment(snakemake.output.model, enrolment)
