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
    band: str | None,
    pattern: str | None,
    channel: int | None,
) -> Model:
    choice = Choice.of(system, configfile)
    speech = Speech.of(corpus, band or choice.band, pattern, channel, with_dev=choice.is_open)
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
