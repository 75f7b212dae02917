"""A whole run of `plm-pp` and `gmm`, against librosa merely loading the files and computing MFCCs."""

from measure import arguments, command_cost  # isort: skip (it limits the threads)

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from derived import derive

PEER = """
import pathlib, sys, librosa
for path in pathlib.Path(sys.argv[1]).glob("*.flac"):
    y, rate = librosa.load(path, sr=None)
    librosa.feature.mfcc(y=y, sr=rate, n_mfcc=13, n_fft=400, hop_length=160, n_mels=40)
"""


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--derived", type=Path, help="a folder that keeps the derived corpus")
    parser.add_argument("--run", type=Path, help="a folder that keeps the run")
    options = parser.parse_args()
    with TemporaryDirectory() as scratch:
        folder, run = (options.derived or Path(scratch)).absolute(), options.run or f"{scratch}/run"
        table = derive(options.corpus, folder, speakers=30, session_seconds=[300] * 4)
        command_cost(
            sys.executable, "-c", PEER.replace('("*.flac")', '("0.flac")'), folder
        )  # compiles
        peer, _ = command_cost(sys.executable, "-c", PEER, folder)
        settings = ["--config", f"corpus={table}", "systems=plm-pp,gmm"]
        ours, memory = command_cost(
            sys.executable, "-m", "idiophone", "run", "-c1", "-F", "-d", run, *settings
        )
    print(
        f"librosa: {peer:.1f} s; whole run: {ours:.1f} s, {ours / peer:.2f}×; largest job: {memory:.0f} MB"
    )


if __name__ == "__main__":
    main()
