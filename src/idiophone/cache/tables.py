"""Every table of a run, from the files that the rule `tables` names."""

from collections import defaultdict
from itertools import chain
from typing import Any

from idiophone.cache.conditions import load_enrolment
from idiophone.cache.summaries import load_summaries, make_summaries
from idiophone.evaluation.recogniser_tables import error_rate_rows, marker_rows
from idiophone.evaluation.run_tables import RunTables, focus_seconds, least_phonemes, seconds_needed
from idiophone.evaluation.scores import Scores
from idiophone.protocol.description import description_tables
from idiophone.protocol.experiment import Experiment
from idiophone.protocol.trial_lists import TrialList, list_notes
from idiophone.reporting.dataframes import read_rows
from idiophone.support.plugins import from_recipe
from idiophone.support.storage import load_header, load_json
from idiophone.support.tables import Row

Tables = dict[str, list[Row]]


def all_tables(experiment: Experiment, files: Any, params: Any) -> Tables:
    tables: Tables = defaultdict(list)
    for part in (
        score_tables(experiment, files, params),
        corpus_tables(files),
        model_tables(files, params),
        file_tables(files, params.trial_lists),
    ):
        for name, rows in part.items():
            tables[name] += rows
    return tables


def score_tables(experiment: Experiment, files: Any, params: Any) -> Tables:
    accuracy, voting = read_rows(files.accuracy[:1]), read_rows(files.voting)
    focus = focus_seconds(row["seconds"] for row in accuracy)
    summaries = chain(load_summaries(files.summaries), make_summaries(files, params))
    held_out = read_rows(dict.fromkeys(files.held_out_voting))
    return RunTables(experiment, focus).build(summaries, map(Scores.load, files.curves)) | {
        "accuracy": accuracy,
        "seconds_needed": [*seconds_needed(accuracy)],
        "control": read_rows(files.control),
        "traits": read_rows(files.traits),
        "sweep": [row for file in files.sweeps for row in load_json(file)],
        "voting": voting,
        "voting_least_phonemes": [*least_phonemes(voting, held_out, experiment)],
    }


def corpus_tables(files: Any) -> Tables:
    tables = description_tables(load_json(files.description))
    rt60 = {room["name"]: room["rt60_seconds"] for room in map(load_header, files.rooms)}
    missing = load_json(files.words)["missing"] if files.words else {}
    return tables | {
        "microphones": [
            row | {"rt60_seconds": rt60.get(row["mic"])} for row in tables["microphones"]
        ],
        "words_without_pronunciation": [{"word": w, "count": n} for w, n in missing.items()],
        "utterances_without_phonemes": [
            row for file in files.segments for row in load_header(file)["failures"]
        ],
    }


def model_tables(files: Any, params: Any) -> Tables:
    recognisers = [from_recipe(own["recipe"]).recogniser for own in params.recognisers]
    enrolments: Any = (
        [load_enrolment(files.trigrams, params.trigram_system)] if files.trigrams else []
    )
    return {
        "recogniser_error_rates": error_rate_rows(recognisers),
        "encoders": [from_recipe(recipe).describe() for recipe in params.encoders],
        "markers": [
            row for own in enrolments for row in marker_rows(own.speakers, own.system.listeners)
        ],
    }


def file_tables(files: Any, list_names: list[str]) -> Tables:
    """Of trial lists and other toolkits' files."""
    notes = [note for file in files.imported for note in load_header(file)["notes"]]
    copies = load_json(files.checked)["copies"] if list_names else []
    for name, file in zip(list_names, files.pairs, strict=True):
        notes += list_notes(name, TrialList.load(file), copies)
    tables: Tables = defaultdict(list, notes=[{"note": note} for note in notes])
    for own in map(load_json, files.measures):
        for name, rows in own.items():
            tables[name] += rows
    return tables
