"""Conditions' summaries, made from the files that a rule names, and kept for the rule `tables`."""

import json
from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from idiophone.evaluation.run_tables import Summary
from idiophone.evaluation.scores import Scores
from idiophone.evaluation.summary import Summariser
from idiophone.protocol.experiment import Condition, Experiment
from idiophone.support.progress import progress
from idiophone.support.storage import load_json


def make_summaries(files: Any, params: Any) -> Iterator[Summary]:
    """Of `params.conditions`. `files.scores` has `params.stored`, for one split after another."""
    if not (stored := [Condition(*own) for own in params.stored]):
        return
    splits = (files.scores[i : i + len(stored)] for i in range(0, len(files.scores), len(stored)))
    main, *folds = (partial(_load, dict(zip(stored, own, strict=True))) for own in splits)
    experiment, breakdown = Experiment.of(params.experiment), load_json(files.breakdown)
    summarise = Summariser(experiment, main, folds, breakdown, params.recogniser_groups)
    yield from (summarise(Condition(*own)) for own in progress(params.conditions, "tables"))


def _load(files: Mapping[Condition, str], condition: Condition) -> Scores:
    return Scores.load(files[condition])


def save_summaries(file: str, summaries: Iterable[Summary]) -> None:
    text = json.dumps(list(summaries), default=lambda numbers: numbers.tolist())
    Path(file).write_text(text, encoding="utf-8")


def load_summaries(files: Iterable[str]) -> Iterator[Summary]:
    return (Summary(*own) for file in files for own in load_json(file))
