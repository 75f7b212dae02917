"""A run of `gmm` on two minutes from four of the demo's speakers, which is nearly all start-up."""

from measure import command_cost  # isort: skip (it limits the threads)

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import soundfile

from idiophone.planning.bundle import DEMO
from idiophone.signal.audio import read_audio


def main() -> None:
    with TemporaryDirectory() as scratch:
        for path in (DEMO / "audio").glob("voice0[1-4]/day[12]/[12].opus"):
            copy = Path(scratch, "corpus", *path.parts[-3:]).with_suffix(".wav")
            copy.parent.mkdir(parents=True, exist_ok=True)
            soundfile.write(copy, read_audio(path), 16000)
        command = [sys.executable, "-m", "idiophone", "run", "-c1", "-d", f"{scratch}/run"]
        command += ["--config", f"corpus={scratch}/corpus", "systems=gmm"]
        whole, idle = (command_cost(*command)[0] for _ in range(2))
        jobs = len(list(Path(scratch).glob("run/logs/**/*.log")))
    print(f"whole run: {whole:.1f} s in {jobs} jobs; idle rerun: {idle:.1f} s")


if __name__ == "__main__":
    main()
