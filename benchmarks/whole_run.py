"""A whole run of `plm-pp` and `gmm`, against librosa merely loading the files and computing MFCCs.

The speakers are derived from a real corpus by resampling. They serve for timing only.
"""

from measure import arguments, command_cost  # isort: skip (it limits the threads)

import sys
from itertools import cycle
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import soundfile

from idiophone.corpus.reader import read_corpus
from idiophone.signal.audio import read_audio, resample
from idiophone.tables import write_table

SESSIONS = 4  # the last is tested
PEER = """
import pathlib, sys, librosa
for path in pathlib.Path(sys.argv[1]).glob("*.flac"):
    y, rate = librosa.load(path, sr=None)
    librosa.feature.mfcc(y=y, sr=rate, n_mfcc=13, n_fft=400, hop_length=160, n_mels=40)
"""


def derive(source: Path, folder: Path, speakers: int, minutes: float, mics: int) -> Path:
    voices: dict[str, list] = {}
    for recording in read_corpus(source).recordings:
        voices.setdefault(recording.speaker, []).append(recording)
    rng, rows = np.random.default_rng(0), []
    for speaker, voice in zip(range(speakers), cycle(voices.values())):
        recordings, rate = cycle(voice), 100 * rng.integers(145, 176)
        for session in range(SESSIONS):
            left = minutes * 60 * 16000 / SESSIONS
            while left > 0:
                r, utterance = next(recordings), len(rows)
                samples = resample(read_audio(r.path, r.channel, r.start, r.end), rate)
                left -= len(samples)
                for mic in range(mics):
                    heard = (
                        0.8 * samples
                        + rng.standard_normal(len(samples), np.float32) * 1e-4 * 2**mic
                    )
                    soundfile.write(folder / f"{len(rows)}.flac", heard, 16000)
                    row = {
                        "path": f"{len(rows)}.flac",
                        "speaker": speaker,
                        "session": session,
                        "mic": f"m{mic}",
                    }
                    rows.append(
                        row | {"utterance": utterance, "split": "train" if session < 3 else "test"}
                    )
    write_table(folder / "corpus.tsv", list(rows[0]), rows)
    return folder / "corpus.tsv"


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--speakers", type=int, default=30)
    parser.add_argument("--minutes", type=float, default=20, help="of each speaker")
    parser.add_argument("--mics", type=int, default=1)
    parser.add_argument(
        "--keep", type=Path, help="a folder to work in; a corpus there is used again"
    )
    options = parser.parse_args()
    with TemporaryDirectory() as scratch:
        folder = (options.keep or Path(scratch)).absolute()
        if not (table := folder / "corpus.tsv").exists():
            folder.mkdir(parents=True, exist_ok=True)
            derive(options.corpus, folder, options.speakers, options.minutes, options.mics)
        command_cost(
            sys.executable, "-c", PEER.replace('("*.flac")', '("0.flac")'), folder
        )  # compiles
        peer, _ = command_cost(sys.executable, "-c", PEER, folder)
        settings = ["--config", f"corpus={table}", "systems=plm-pp,gmm"]
        ours, memory = command_cost(
            sys.executable, "-m", "idiophone", "run", "-c1", "-F", "-d", folder / "run", *settings
        )
    print(
        f"librosa: {peer:.1f} s; whole run: {ours:.1f} s, {ours / peer:.2f}×; largest job: {memory:.0f} MB"
    )


if __name__ == "__main__":
    main()
