"""From a corpus and an entry of `systems` to a calibrated model."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from idiophone.identify.choosing import Choice
from idiophone.identify.confidence import DEFAULT_FALSE_ACCEPT_RATE
from idiophone.identify.enrolling import Speech
from idiophone.identify.gallery import Gallery, Member
from idiophone.identify.learning import fusion_shares, learn_confidence, share_named
from idiophone.identify.model_file import Model
from idiophone.identify.rehearsal import rehearse
from idiophone.support.errors import InputError

SHOWN_SECONDS = 3


def train_model(
    corpus: str | Path,
    system: str | Mapping[str, Any],
    configfile: str | Path | None,
    **reading: Any,
) -> Model:
    """`reading` has the `band`, `pattern` and `channel`. Any that is None comes from the config."""
    choice = Choice.of(system, configfile)
    given = {key: value for key, value in reading.items() if value is not None}
    speech = Speech.of(corpus, **choice.reading | given, with_dev=choice.is_open)
    if len(speech.sessions) < 2:
        raise InputError(
            f"{corpus} has one speaker. A new model needs two; an existing one takes --add."
        )
    recipes, weights = choice.settle(speech)
    systems = [recipe.system() for recipe in recipes]
    rehearsals = rehearse(systems, speech)
    shares = fusion_shares(rehearsals)
    evidence = np.tensordot(shares, [own.evidence for own in rehearsals], 1)
    confidence = learn_confidence(trials := rehearsals[0]._replace(evidence=evidence))
    named = share_named(trials, confidence, DEFAULT_FALSE_ACCEPT_RATE, SHOWN_SECONDS)
    members = [Member.train(own, speech.training(own)) for own in systems]
    return Model(recipes, Gallery(members, shares, weights), speech.band, confidence, named)
