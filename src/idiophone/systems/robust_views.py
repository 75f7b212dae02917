"""How `robust` sees a clip, and its other constants. Each background keeps those it was made with."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from idiophone.models.factor_analysis import Observation
from idiophone.signal.denoising import Denoiser
from idiophone.signal.dynamics import deltas, standardise
from idiophone.signal.layout import CEPSTRA, FINE, MFCC
from idiophone.speech import Clip
from idiophone.support.jit import kernel
from idiophone.support.storage import Arrays, nest, unnest


class View(NamedTuple):
    """One way to see a clip. What is `standard` has zero mean and unit variance over it."""

    weight: float  # in the total score
    denoised: bool
    guide_cepstra: int
    guide_slopes: int
    cepstra: int = CEPSTRA
    slopes: int = 20
    context: int = 0  # cepstra added from `context_frames` before and after
    context_frames: int = 6
    standard_guide: bool = True
    standard_features: bool = False

    def checked(self) -> "View":
        """A view may come from a damaged file, and kernels do not check their indices."""
        fits = self.guide_cepstra <= self.cepstra and self.guide_slopes <= self.slopes
        if not fits or min(self) < 0 or max(self.cepstra, self.slopes, self.context) > CEPSTRA:
            raise ValueError(f"{self} asks for cepstra that a frame does not hold.")
        return self


VIEWS = {
    "detail": View(2 / 9, False, 13, 13, context=10),
    "harmonics": View(2 / 9, False, 30, 1),
    "denoised": View(2 / 9, True, 20, 4, context=10),
    "standard": View(2 / 9, True, 13, 13, cepstra=24, standard_features=True),
    "raw": View(1 / 9, False, 13, 13, cepstra=32, standard_guide=False),
}


class Constants(NamedTuple):
    step: float = 1 / 256  # cepstra are kept as 16-bit multiples of this, to halve their memory
    relevance: float = 16  # frames of original speech that the background counts for in a Gaussian
    near_copies: float = 1 / 4  # the weight of a speaker's copies in their near model
    far_copies: float = 5 / 6  # and in their far one
    near_excess: float = 0.35  # wrong speakers score this much higher near than far


class Design(NamedTuple):
    views: Mapping[str, View] = VIEWS
    denoiser: Denoiser = Denoiser()
    constants: Constants = Constants()

    def to_arrays(self) -> Arrays:
        """A view's row begins with its place among the views."""
        views = {name: np.array([i, *own]) for i, (name, own) in enumerate(self.views.items())}
        rest = {"denoiser": np.array(self.denoiser), "constants": np.array(self.constants)}
        return nest("design", nest("views", views) | rest)

    @classmethod
    def from_arrays(cls, background: Arrays) -> "Design":
        rows = sorted(unnest("design/views", background).items(), key=lambda item: item[1][0])
        return cls(
            {name: _typed(View, row[1:]).checked() for name, row in rows},
            _typed(Denoiser, background["design/denoiser"]),
            _typed(Constants, background["design/constants"]),
        )

    def encode(self, piece: Clip) -> np.ndarray:
        """Plain and denoised cepstra without their level, in units of `step`."""
        frames = piece.frames()
        plain = np.hstack([frames[:, MFCC], frames[:, FINE]])
        both = np.stack([plain, self.denoiser.denoised(plain, piece.band)])
        both[..., 0] -= both[..., 0].sum(1, keepdims=True) / max(len(frames), 1)
        return np.clip(np.rint(both / self.constants.step), -32767, 32767).astype(np.int16)

    def observe(self, name: str, encoded: np.ndarray) -> Observation:
        """One view of what `encode` gives."""
        view = self.views[name]
        guide, x = _stack(encoded[int(view.denoised)], self.constants.step, *view[2:8])
        guide = standardise(guide) if view.standard_guide else guide
        return guide, standardise(x) if view.standard_features else x


def _typed(kind: Any, row: np.ndarray) -> Any:
    types = kind.__annotations__.values()
    return kind(*(convert(value) for convert, value in zip(types, row, strict=True)))


@kernel
def _stack(
    steps: np.ndarray,
    step: float,
    guide_cepstra: int,
    guide_slopes: int,
    cepstra: int,
    slope_count: int,
    context: int,
    context_frames: int,
) -> Observation:
    """Cepstra and slopes for the guide; cepstra, slopes and context for the features."""
    count, size = len(steps), np.float32(step)
    guide = np.empty((count, guide_cepstra + guide_slopes), np.float32)
    x = np.empty((count, cepstra + slope_count + 2 * context), np.float32)
    slopes = deltas(steps)
    for t in range(count):
        before, after = max(t - context_frames, 0), min(t + context_frames, count - 1)
        for i in range(cepstra):
            x[t, i] = steps[t, i] * size
        for i in range(slope_count):
            x[t, np.uintp(cepstra + i)] = slopes[t, i] * size
        for i in range(context):
            x[t, np.uintp(cepstra + slope_count + i)] = steps[before, i] * size
            x[t, np.uintp(cepstra + slope_count + context + i)] = steps[after, i] * size
        for i in range(guide_cepstra):
            guide[t, i] = x[t, i]
        for i in range(guide_slopes):
            guide[t, np.uintp(guide_cepstra + i)] = x[t, np.uintp(cepstra + i)]
    return guide, x
