"""Model files: plain arrays under a JSON header. Format 2 holds any system; format 1 held `robust`."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from idiophone.evaluation.fusion import Weights
from idiophone.identify.confidence import Confidence
from idiophone.identify.gallery import Gallery, Member
from idiophone.identify.recipes import Recipe
from idiophone.signal.layout import BANDS
from idiophone.speech import Clip
from idiophone.support.storage import Arrays, nest, open_versioned, save_versioned, unnest
from idiophone.systems.enrolment import Enrolment

FORMAT_VERSION = 2

# What `robust` used when format 1 was written. These numbers never change.
ROBUST_1 = {
    "design/views/detail": [0, 2 / 9, 0, 13, 13, 41, 20, 10, 6, 1, 0],
    "design/views/harmonics": [1, 2 / 9, 0, 30, 1, 41, 20, 0, 6, 1, 0],
    "design/views/denoised": [2, 2 / 9, 1, 20, 4, 41, 20, 10, 6, 1, 0],
    "design/views/standard": [3, 2 / 9, 1, 13, 13, 24, 20, 0, 6, 1, 1],
    "design/views/raw": [4, 1 / 9, 0, 13, 13, 32, 20, 0, 6, 0, 0],
    "design/denoiser": [48, 0.2, 2, 15],
    "design/constants": [1 / 256, 16, 1 / 4, 5 / 6, 0.35],
    **{f"{view}/prior": 4 for view in ("detail", "harmonics", "denoised", "standard", "raw")},
}


class Model(NamedTuple):
    recipes: list[Recipe]  # of the gallery's members
    gallery: Gallery
    band: str
    confidence: Confidence
    named: Sequence[float] = ()  # the shares of the rehearsal's near and far trials of 3 s


def save_model(path: str | Path, model: Model) -> None:
    recipes, gallery, band, confidence, named = model
    header: dict[str, Any] = {
        "speakers": gallery.speakers,
        "band": band,
        "systems": [r.header() for r in recipes],
    }
    header["named"] = list(named)
    arrays = nest("confidence", asdict(confidence)) | {"shares": gallery.shares}
    if isinstance(gallery.weights, Weights):
        arrays |= nest("fusion", gallery.weights._asdict())
    elif gallery.weights is not None:
        arrays["weights"] = np.array(gallery.weights)
    for number, member in enumerate(gallery.members):
        arrays |= nest(f"systems/{number}", member.enrolment.to_arrays())
        if member.everyone:
            arrays |= nest(f"everyone/{number}", member.everyone.speakers[""])
    save_versioned(path, "model", FORMAT_VERSION, arrays, header)


def load_model(path: str | Path, weights: Sequence[str | Path], functions: Sequence[str]) -> Model:
    with open_versioned(path, "model", FORMAT_VERSION) as (arrays, header):
        if header["version"] == 1:
            arrays, header = _from_format_1(arrays, header)
        recipes, members = [Recipe(**own) for own in header["systems"]], []
        for number, recipe in enumerate(recipes):
            recipe.find_weights(Path(path), weights)
            system, own = recipe.system(functions), unnest(f"systems/{number}", arrays)
            members.append(member := Member(Enrolment.from_arrays(system, own, header["speakers"])))
            if not system.comparable:
                pooled = {"": unnest(f"everyone/{number}", arrays)}
                member.everyone = Enrolment(system, member.enrolment.background, pooled)
        given = arrays["weights"].tolist() if "weights" in arrays else None
        fusion = Weights(**learnt) if (learnt := unnest("fusion", arrays)) else given
        gallery = Gallery(members, arrays["shares"], fusion)
        confidence = Confidence(**unnest("confidence", arrays))
        model = Model(recipes, gallery, header["band"], confidence, header["named"])
        _try(model)
        return model


def _from_format_1(arrays: Arrays, header: dict[str, Any]) -> tuple[Arrays, dict[str, Any]]:
    design = nest("background", {name: np.array(own, float) for name, own in ROBUST_1.items()})
    lacking = nest(
        "confidence",
        {
            "offsets": np.zeros(0),
            "ceilings": np.zeros(0),
            "bounds": np.zeros(2),
            "near_level": np.zeros(()),
            "clarities": np.zeros(2),
        },
    )
    system = {"kind": "robust", "settings": header["settings"], "digests": {}}
    return (
        arrays | nest("systems/0", arrays | design) | lacking | {"shares": np.ones(1)},
        header | {"systems": [system], "named": []},
    )


def _try(model: Model) -> None:
    """Arrays that do not fit together fail here, as damage, and not on the first audio."""
    _, gallery, band, confidence, _ = model
    if band not in BANDS or not all(isinstance(name, str) for name in gallery.speakers):
        raise ValueError
    silence = Clip.from_samples(np.zeros(0), band)
    (evidence,) = gallery.score([silence]).evidence
    confidence.threshold(0.5, 1, len(evidence))
    confidence.probability(evidence, 1)
    confidence.shares(evidence, 1)
    confidence.log_likelihood_ratio(0, 1)
