"""A pretrained speaker encoder in an ONNX file."""

import hashlib
import threading
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from idiophone.extractors.base import Extractor
from idiophone.extractors.front_ends import choose_front_end
from idiophone.extractors.hub import KNOWN_MODELS, fetched_path
from idiophone.extractors.onnx_files import CUDA, cause_of, has_gpu, open_session, read_model
from idiophone.models.scatter import unit
from idiophone.signal.layout import FRAME_RATE, SAMPLE_RATE
from idiophone.speech import Clip, join_and_cut
from idiophone.support.errors import InputError
from idiophone.support.hashing import stamp
from idiophone.support.parallel import cores, on_worker

ENOUGH_SECONDS = 2  # every model must be able to embed this much
GPU_BATCH_SECONDS, CPU_BATCH_SECONDS = 300, 8  # a CPU gains only on short clips
MOST_THREADS = 4  # for one clip
_LOADING = threading.Lock()


@dataclass(frozen=True, kw_only=True)
class Encoder(Extractor):
    """A unit vector; an empty one for a clip of digital silence.

    The model hears `Clip.samples`, which leaves digital silence out. A clip longer than its front
    end allows is cut into equal pieces, and their unit vectors are averaged by length.
    """

    kind = "embeddings"

    model: str  # a local file, or a name on the hub
    front_end: str | None = None  # by default, the one that the model names

    @property
    def path(self) -> str:
        return fetched_path(self.model) or self.model

    def files(self) -> list[str]:
        return [self.path]

    def check(self) -> None:
        """Refuse a file that is no speaker encoder or has no known front end. It uses no GPU."""
        if not fetched_path(self.model):
            self._network(gpu=False)

    def describe(self) -> dict[str, str]:
        """For the report: `name`, `sha256`, `licence` and `front_end`."""
        return dict(self._network(gpu=False).description)

    def extract(self, clip: Clip) -> np.ndarray:
        return self.extract_all([clip])[0]

    def extract_all(self, clips: Sequence[Clip]) -> list[np.ndarray]:
        network = self._network(gpu=True)
        sums: dict[int, np.ndarray] = {}
        batch_seconds = network.batch_seconds if len(clips) > 1 else 0
        for batch in _batches(clips, network.front_end.longest_seconds, batch_seconds):
            vectors = network.embed([samples for _, samples in batch])
            for (index, samples), vector in zip(batch, vectors, strict=True):
                sums[index] = sums.get(index, 0) + len(samples) * vector
        return [
            unit(sums.get(index, np.zeros(0))).astype(np.float32) for index in range(len(clips))
        ]

    def _network(self, gpu: bool) -> "Network":
        version = (path := Path(self.path)).is_file() and stamp(path.stat())
        with _LOADING:
            return _loaded(self.path, version, self.front_end, gpu and has_gpu())


class Network:
    """A loaded model, shown to turn audio of any length into one vector."""

    def __init__(self, path: str, front_end: str | None, gpu: bool) -> None:
        self.path, self.content, self.may_spread = path, (content := read_model(path)), False
        self.session = open_session(path, content, gpu)
        sha256 = hashlib.sha256(content).hexdigest()
        metadata = self.session.get_modelmeta().custom_metadata_map | KNOWN_MODELS.get(sha256, {})
        inputs, outputs = self.session.get_inputs(), self.session.get_outputs()
        if len(inputs) != 1 or inputs[0].type != "tensor(float)":
            if "framework" in metadata:
                choose_front_end(path, metadata, front_end)  # its message is the more exact
            taken = ", ".join(f"{i.name} as {i.type}" for i in inputs) or "nothing"
            raise self._refusal(f"it takes {taken}, not one array of 32-bit floats")
        named = [o for o in outputs if len(outputs) == 1 or o.name.lower().startswith("emb")]
        if len(named) != 1:
            raise self._refusal("it has several outputs, and not just one is named `embedding`")
        self.input, self.output = inputs[0], named[0]
        self.front_end = choose_front_end(path, metadata, front_end)
        self._check_shape()
        self._check_answers()
        self.may_spread = not gpu
        self.description = {
            "name": metadata["name"] if sha256 in KNOWN_MODELS else Path(path).name,
            "sha256": sha256,
            "licence": metadata.get("license") or metadata.get("licence") or "not stated",
            "front_end": str(self.front_end),
        }

    @cached_property
    def batch_seconds(self) -> int:
        on_gpu = CUDA in self.session.get_providers()
        return (GPU_BATCH_SECONDS if on_gpu else CPU_BATCH_SECONDS) * self.keeps_clips_apart()

    @cached_property
    def spread_session(self) -> Any:
        """One that gives all cores to one clip. A clip for each core is quicker, if there are several."""
        return open_session(self.path, self.content, False, min(cores(), MOST_THREADS))

    def embed(self, pieces: Sequence[np.ndarray]) -> list[np.ndarray]:
        """Unit vectors for samples of one length. What is too short for the model is repeated."""
        try:
            vectors = self._run(pieces).reshape(len(pieces), self.size).astype(np.float64)
            if not (np.isfinite(vectors).all() and vectors.any(1).all()):
                raise ValueError("the answer is zero or not a number")
            return list(unit(vectors))
        except Exception as error:  # onnxruntime's errors share no narrower base
            cause = cause_of(error)
        if len(pieces) > 1:
            return [vector for piece in pieces for vector in self.embed([piece])]
        if (seconds := len(pieces[0]) / SAMPLE_RATE) < ENOUGH_SECONDS:
            return self.embed([np.tile(pieces[0], 2)])
        raise InputError(
            f"{self.path} fails on {seconds:g} s of audio ({cause}). Use shorter trials or "
            "another model."
        )

    def keeps_clips_apart(self) -> bool:
        """Whether a clip's vector is the same in a batch. With dynamic quantisation it is not."""
        pair = [chirp := _chirp(0.5), chirp**2]
        return np.allclose(self.embed(pair), [self.embed([p])[0] for p in pair], rtol=0, atol=1e-5)

    def _run(self, pieces: Sequence[np.ndarray]) -> np.ndarray:
        batch = np.stack([self.front_end(samples) for samples in pieces])
        spread = self.may_spread and cores() > 1 and not on_worker()
        session = self.spread_session if spread else self.session
        return np.asarray(session.run([self.output.name], {self.input.name: batch})[0])

    def _check_shape(self) -> None:
        shape, wanted = self.input.shape, self.front_end.shape
        fixed = {axis: size for axis, size in enumerate(shape) if isinstance(size, int) and axis}
        if shape and (len(shape) != len(wanted) or any(wanted[a] != n for a, n in fixed.items())):
            raise self._refusal(
                f"it takes {' × '.join(map(str, shape))}, and the front end '{self.front_end.name}' "
                f"gives {' × '.join(map(str, wanted))} of any length"
            )

    def _check_answers(self) -> None:
        """Two sounds of different lengths must give two different vectors of one size."""
        chirps = _chirp(ENOUGH_SECONDS), _chirp(ENOUGH_SECONDS + 0.5)
        try:
            first, second = (np.squeeze(self._run([c])).astype(np.float32) for c in chirps)
        except Exception as error:
            raise self._refusal(f"it fails on a test sound ({cause_of(error)})") from None
        if first.ndim != 1 or first.shape != second.shape:
            raise self._refusal("it does not give one vector of a fixed size for a clip")
        if not np.isfinite([first, second]).all() or (first == second).all():
            raise self._refusal("its answer is constant or not a number, as with damaged weights")
        self.size = len(first)

    def _refusal(self, cause: str) -> InputError:
        return InputError(
            f"{self.path} is not a speaker encoder that idiophone can use: {cause}. "
            "Check `model` and `front_end`."
        )


@lru_cache(maxsize=4)
def _loaded(path: str, version: object, front_end: str | None, gpu: bool) -> Network:
    """`version` changes with the file, so that replaced weights are loaded afresh."""
    return Network(path, front_end, gpu)


def _batches(
    clips: Sequence[Clip], longest_seconds: int, batch_seconds: int
) -> Iterator[list[tuple[int, np.ndarray]]]:
    """Pieces of equal length, each with its clip's index. Little audio is held at any time."""
    waiting: dict[int, list[tuple[int, np.ndarray]]] = {}
    held = 0
    for index, clip in enumerate(clips):
        for piece in _pieces(clip, longest_seconds * FRAME_RATE):
            if len(samples := piece.samples()):
                waiting.setdefault(len(samples), []).append((index, samples))
            if (held := held + len(samples)) >= batch_seconds * SAMPLE_RATE:
                yield from waiting.values()
                waiting, held = {}, 0
    yield from waiting.values()


def _pieces(clip: Clip, most_frames: int) -> list[Clip]:
    number = -(-clip.length // most_frames)
    if number == 1:
        return [clip]
    lengths = [(clip.length + index) // number for index in range(number)]
    return [Clip(parts, clip.band, clip.session) for parts in join_and_cut(clip.parts, lengths)]


def _chirp(seconds: float) -> np.ndarray:
    times = np.arange(round(seconds * SAMPLE_RATE))
    return (0.1 * np.sin(times**2 / len(times))).astype(np.float32)
