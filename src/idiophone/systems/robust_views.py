"""How `robust` sees a clip, and its other constants. Each background keeps those it was made with."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from idiophone.signal.denoising import Denoiser
from idiophone.signal.dynamics import deltas, standardise_in_place
from idiophone.signal.layout import CEPSTRA, FINE, MFCC
from idiophone.speech import Clip
from idiophone.support.jit import kernel
from idiophone.support.storage import Arrays, nest, unnest

BATCH_FRAMES = 2048  # of clips that are encoded together; their views then stay in the cache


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
    step: float = 1 / 256  # cepstra are kept as 16-bit multiples of this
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

    def encode(self, clips: Sequence[Clip]) -> Iterator[tuple[list[int], np.ndarray]]:
        """Plain and denoised cepstra without their level, in units of `step`.

        Clips of one length come together: their places, and 2 by clips by frames by `CEPSTRA`.
        """
        alike: dict[tuple[int, str], list[int]] = {}
        for place, clip in enumerate(clips):
            alike.setdefault((len(clip.live()), clip.band), []).append(place)
        for (length, band), places in alike.items():
            most = max(BATCH_FRAMES // max(length, 1), 1)
            for batch in (places[i : i + most] for i in range(0, len(places), most)):
                frames = np.array([clips[place].frames() for place in batch])
                plain = np.concatenate([frames[..., MFCC], frames[..., FINE]], 2)
                both = plain, np.ascontiguousarray(self.denoiser.denoised(plain, band))
                yield batch, _steps(both, self.constants.step)

    def observe(self, name: str, encoded: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """One view of what `encode` gives: the guide, and the features."""
        view = self.views[name]
        return _view(encoded[int(view.denoised)], self.constants.step, view)


def _typed(kind: Any, row: np.ndarray) -> Any:
    types = kind.__annotations__.values()
    return kind(*(convert(value) for convert, value in zip(types, row, strict=True)))


@kernel
def _steps(kinds: tuple[np.ndarray, np.ndarray], step: float) -> np.ndarray:
    clips, count, width = kinds[0].shape
    steps, scale = np.empty((2, clips, count, width), np.int16), np.float32(1 / step)
    levels = np.zeros(count * width, np.float32)
    for kind in range(2):
        for n in range(clips):
            cepstra, out, level = kinds[kind][n].ravel(), steps[kind, n].ravel(), 0.0
            for t in range(count):
                level += cepstra[t * width]
            for t in range(count):
                levels[t * width] = level / count
            for i in range(len(out)):
                rounded = np.rint((cepstra[i] - levels[i]) * scale)
                out[i] = np.int32(min(max(rounded, np.float32(-32767)), np.float32(32767)))
    return steps


@kernel
def _view(encoded: np.ndarray, step: float, view: View) -> tuple[np.ndarray, np.ndarray]:
    """Cepstra and slopes for the guide; cepstra, slopes and context for the features."""
    (clips, count, _), size, context = encoded.shape, np.float32(step), view.context
    earlier = view.cepstra + view.slopes
    guides = np.empty((clips, count, view.guide_cepstra + view.guide_slopes), np.float32)
    features = np.empty((clips, count, earlier + 2 * context), np.float32)
    for n in range(clips):
        steps, guide, x = encoded[n], guides[n], features[n]
        slopes = deltas(steps)
        for t in range(count):
            before, after = max(t - view.context_frames, 0), min(t + view.context_frames, count - 1)
            for i in range(view.cepstra):
                x[t, i] = steps[t, i] * size
            for i in range(view.slopes):
                x[t, np.uintp(view.cepstra + i)] = slopes[t, i] * size
            for i in range(context):
                x[t, np.uintp(earlier + i)] = steps[before, i] * size
                x[t, np.uintp(earlier + context + i)] = steps[after, i] * size
            for i in range(view.guide_cepstra):
                guide[t, i] = x[t, i]
            for i in range(view.guide_slopes):
                guide[t, np.uintp(view.guide_cepstra + i)] = x[t, np.uintp(view.cepstra + i)]
        if view.standard_guide:
            standardise_in_place(guide)
        if view.standard_features:
            standardise_in_place(x)
    return guides, features
