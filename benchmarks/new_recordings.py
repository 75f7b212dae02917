"""`idiophone enrol` and `identify` against Resemblyzer, as commands on one core."""

from measure import arguments, command_cost, show  # isort: skip (it limits the threads)

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import soundfile

from idiophone.corpus.reader import read_corpus

PEER = """
import sys
from resemblyzer import VoiceEncoder, preprocess_wav
encoder = VoiceEncoder("cpu", verbose=False)
for path in sys.argv[1:]:
    encoder.embed_utterance(preprocess_wav(path))
"""


def main() -> None:
    corpus = arguments(__doc__).parse_args().corpus
    paths = [r.path for r in read_corpus(corpus).recordings if r.split != "test"]
    seconds = [soundfile.info(path).duration for path in paths]
    hour = [path for i, path in enumerate(paths) if sum(seconds[:i]) < 3600]
    ours, peer = [sys.executable, "-m", "idiophone"], [sys.executable, "-c", PEER]
    command_cost(*peer, paths[0])  # compiles
    with TemporaryDirectory() as folder:
        model = Path(folder, "model.npz")
        for stage, command, files in (
            (f"`enrol`, {sum(seconds) / 60:.0f} min", ["enrol", corpus, "--output", model], paths),
            (
                f"`identify`, {sum(seconds[: len(hour)]) / 60:.0f} min",
                ["identify", model, *hour],
                hour,
            ),
            ("`identify`, one file from a cold start", ["identify", model, paths[0]], paths[:1]),
        ):
            (time, memory), (peer_time, peer_memory) = (
                command_cost(*ours, *command),
                command_cost(*peer, *files),
            )
            show(
                stage,
                "Resemblyzer",
                time,
                peer_time,
                f"{time:.1f} s; {memory / peer_memory:.2f}× its memory",
            )


if __name__ == "__main__":
    main()
