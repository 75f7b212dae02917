"""The workflow's check of a corpus, run on its own."""

from pathlib import Path
from typing import Any

from idiophone.microphones.acoustics import prepare
from idiophone.planning.planner import make_plan
from idiophone.protocol.breakdown import group_of
from idiophone.protocol.checking import Check
from idiophone.protocol.description import describe
from idiophone.protocol.split import Rules, split_speakers
from idiophone.protocol.survey import survey
from idiophone.protocol.trial_lists import read_trial_list
from idiophone.recognisers.trained import training_fingerprints
from idiophone.support.errors import raise_faults
from idiophone.support.validation import read_config


def check_corpus(config: dict[str, Any], configfile: Path | None = None) -> dict[str, Any]:
    """The corpus's description, or an error with all its faults. Nothing is left on disk."""
    folders = [Path.cwd()]
    if configfile:
        config = read_config(configfile) | config
        folders.append(configfile.parent)
    plan, corpus, roles, lists = make_plan(config, folders)
    for simulation in plan.simulations.values():
        prepare(simulation)
    found, rules = survey(recordings := corpus.recordings), Rules(**plan.splits["results"])
    split = split_speakers(recordings, found.facts, roles.by_key, roles.crosstalk, rules)
    breakdown = lists.content("breakdown")
    split.grouped({u.key: group_of(breakdown, u.key) for u in split.utterances})
    known = training_fingerprints(plan.trained_recognisers())
    verdict = Check(plan.chosen_bands(), plan.kept_copies, known, plan.copies_refused())(
        recordings, found, split
    )
    if plan.transcripts:
        from idiophone.transcripts.faults import transcript_faults  # loads numba

        texts = lists.content("texts")
        verdict.faults += transcript_faults(plan.transcripts, texts, recordings, split.utterances)
    raise_faults(verdict.faults)
    for own in plan.trial_lists.values():
        rows = [r for r in recordings if r.mic == own["mic"]]
        verdict.notes += read_trial_list(own["file"], rows, own["enrolment"]).notes
    return describe(plan.experiment, split, verdict, lists.content("account"), not plan.trial_lists)
