"""What a user of sherpa-onnx would write: the plain encoder, with cosines to enrolled means.

python benchmarks/peer.py ENCODER THREADS SPEAKERS.npz {identify,timeline} AUDIO...
"""

import os
import sys
from collections.abc import Iterator

import numpy as np
import soundfile

os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import sherpa_onnx

RATE = 16_000
WINDOW, STEP = 1.5, 0.75  # seconds


class Peer:
    def __init__(self, model: str, threads: int = 1) -> None:
        config = sherpa_onnx.SpeakerEmbeddingExtractorConfig(model, num_threads=threads)
        self.extractor = sherpa_onnx.SpeakerEmbeddingExtractor(config)

    def embed(self, samples: np.ndarray) -> np.ndarray:
        stream = self.extractor.create_stream()
        stream.accept_waveform(RATE, samples)
        stream.input_finished()
        vector = np.array(self.extractor.compute(stream))
        return vector / np.linalg.norm(vector)

    def windows(self, samples: np.ndarray) -> Iterator[tuple[float, float, np.ndarray]]:
        """The time that each window labels, and its vector."""
        starts = np.arange(0, len(samples) / RATE - WINDOW + 1e-9, STEP)
        edges = np.r_[0, starts[1:] + (WINDOW - STEP) / 2, len(samples) / RATE]
        for start, first, end in zip(starts, edges, edges[1:], strict=False):
            yield first, end, self.embed(samples[round(start * RATE) :][: round(WINDOW * RATE)])


if __name__ == "__main__":
    peer, speakers = Peer(sys.argv[1], int(sys.argv[2])), np.load(sys.argv[3])
    names, means = speakers["names"], speakers["means"]
    for path in sys.argv[5:]:
        audio = soundfile.read(path, dtype="float32")[0]
        for *times, own in (
            peer.windows(audio) if sys.argv[4] == "timeline" else [(peer.embed(audio),)]
        ):
            print(path, *times, names[(means @ own).argmax()], (means @ own).max(), sep="\t")
