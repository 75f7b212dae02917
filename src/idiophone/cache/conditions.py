"""The files of a condition: the enrolled model, the scores and their accuracy."""

from collections.abc import Mapping, Sequence
from typing import Any

from idiophone.evaluation.accuracy import ACCURACY_COLUMNS, accuracy_rows
from idiophone.evaluation.scores import Scores
from idiophone.support.plugins import from_recipe
from idiophone.support.storage import load_arrays, many, save_arrays, without_floats
from idiophone.support.tables import write_table
from idiophone.systems.enrolment import Enrolment


def save_enrolment(file: str, enrolment: Enrolment) -> None:
    arrays = enrolment.to_arrays()
    save_arrays(file, arrays, {"speakers": [*enrolment.speakers]}, without_floats(arrays))


def load_enrolment(files: str | Sequence[str], system: Mapping[str, Any]) -> Enrolment:
    """From one file, or from several that each have the background or some of the speakers."""
    whole = Enrolment(from_recipe(system), {}, {})
    for arrays, header in map(load_arrays, many(files)):
        part = Enrolment.from_arrays(whole.system, arrays, header["speakers"])
        whole.background |= part.background
        whole.speakers |= part.speakers
    whole.speakers = dict(sorted(whole.speakers.items()))
    return whole


def save_condition(scores: Scores, scores_file: str, accuracy_file: str) -> None:
    scores.save(scores_file)
    rows = [scores.labels | row for row in accuracy_rows(scores.of_enrolled())]
    write_table(accuracy_file, ACCURACY_COLUMNS, rows)
