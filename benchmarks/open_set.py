"""Wrong names and right ones, on speakers, rooms and sounds that enrolment never met.

python benchmarks/open_set.py DATA ENCODER FOLDER [strangers] [sounds] [in-turn]

The models are kept in FOLDER.
"""

import sys
from itertools import cycle, product
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from casts import ROOMS, Cast, casts, heard_in
from recording import melody

from idiophone import Identifier
from idiophone.evaluation.accuracy import interval
from idiophone.evaluation.verification import cllr
from idiophone.signal.audio import read_audio, resample
from idiophone.signal.clarity import clarity
from idiophone.signal.degradation import add_noise, coloured_noise, reverberate
from idiophone.signal.detection import sure_speech_frames
from idiophone.speech import Clip
from idiophone.support.sampling import evenly

RATE = 0.01
RATES = (13000, 14500, 18000, 20000)  # that a noise is played at


def strangers(cast: Cast, data: Path, encoder: dict, folder: Path) -> None:
    """Beside each system stands the plain encoder, with the best threshold for these very trials."""
    plain = cast.enrol(folder, encoder | {"name": "plain", "backend": "cosine", "copies": 0})
    models = {"encoder": cast.enrol(folder, encoder), "robust": cast.enrol(folder, "robust")}
    speech, names = cast.speech(), np.array(plain.speakers)
    for (mic, room), seconds in product(ROOMS.items(), (10, 3)):
        trials, who, size = [], [], seconds * 16000
        for speaker, own in speech.items():
            joined = np.concatenate(
                [heard_in(room, x, f"{speaker} {i}", data) for i, x in enumerate(own)]
            )
            trials += list(cut := joined[: len(joined) // size * size].reshape(-1, size))
            who += [speaker] * len(cut)
        clips = [Clip.from_samples(trial, plain.band) for trial in trials]
        who, scores = np.array(who), plain.gallery.score(clips).scores
        known, true = np.isin(who, names), names == who[:, None]
        best = np.sort(scores.max(1)[~known])[-1 - int(RATE * (~known).sum())]
        ideal = (scores.max(1) > best) & (names[scores.argmax(1)] == who)
        cells = [cast.name, mic, seconds, _share(ideal[known], who[known], 0)]
        for model in models.values():
            found = np.array([model.identify(trial).speaker or "" for trial in trials])
            cells += [
                _share((found == who)[known], who[known], 0),
                _share(found[~known] != "", who[~known], 1),
            ]
        for model in models.values():
            evidence = model.gallery.score(clips).evidence
            laws = [model.confidence.suited_to(clarity(x, sure_speech_frames(x))) for x in trials]
            rows = zip(laws, evidence, strict=True)
            ratios = np.array(
                [[law.log_likelihood_ratio(e, seconds) for e in own] for law, own in rows]
            )
            accepted = evidence >= [[law.threshold(RATE, seconds, 1)] for law in laws]
            cost = cllr(ratios[true], ratios[~known])
            cells += [f"{accepted[true].mean():.0%} {accepted[~known].mean():.1%} {cost:.2f}"]
        print("|", " | ".join(map(str, cells)), "|", flush=True)


def _share(flags: np.ndarray, who: np.ndarray, digits: int) -> str:
    """The mean over speakers, with its 95% interval."""
    means = pd.Series(flags).groupby(who).mean().to_numpy()
    low, high = interval(means)
    return f"{100 * means.mean():.{digits}f} ({100 * low:.0f}–{100 * high:.0f})"


def sounds(identifier: Identifier, data: Path) -> None:
    """Names in a closed set. The rule for speech was chosen on the other half of each folder."""

    def later_half(pattern: str) -> list[np.ndarray]:
        paths = sorted(data.glob(pattern))
        return [read_audio(path)[:80000] for path in evenly(paths[len(paths) * 6 // 11 :], 60)]

    def in_hall(samples: np.ndarray, noise: np.ndarray) -> np.ndarray:
        return add_noise(reverberate(samples, hall), np.resize(noise, len(samples)), 5)

    rng, hall = np.random.default_rng(7), read_audio(data / "rooms/hall_5m.wav")
    every = [read_audio(path) for path in sorted(data.glob("noise/*.ogg"))]
    noises, pink = every[1::2], coloured_noise(80000, 1, rng)
    tunes = [melody(rng, 0.4 * (i % 2), i % 4 < 2, i % 8 < 4) for i in range(200)]
    cases = {
        "noises that chose the rule": every[::2],
        "other noises": noises,
        "the same in the hall": [reverberate(x, hall) for x in noises],
        "the same at four speeds": [resample(x, r) for x in noises for r in RATES],
        "tones": [np.sin(np.arange(80000) * step) for step in np.geomspace(0.02, 3, 40)],
        "melodies and chords": tunes,
        "the same in the hall with noise": [in_hall(x, pink) for x in tunes],
    }
    for corpus in (
        "LibriSpeech/dev-clean/*/*/*.mp3",
        "speechocean/audio/*/*.opus",
        "ravdess/*/*.opus",
    ):
        near = cases[corpus] = later_half(corpus)
        cases[f"{corpus}, hall, pink noise"] = [in_hall(x, pink) for x in near]
        cases[f"{corpus}, hall, real noise"] = [*map(in_hall, near, cycle(noises))]
    for name, own in cases.items():
        found = [identifier.identify(x, closed_set=True) for x in own]
        print(f"| {name} | {len(own)} | {sum(f.speaker is not None for f in found)} |")


def in_turn(corpus: Path, system: str | dict) -> None:
    """Each voice as the stranger to a model of all others, who are tested on their last session."""
    table, rows = pd.read_csv(corpus, sep="\t"), []
    table["path"] = [corpus.resolve().parent / path for path in table["path"]]
    last = table["session"] == table.groupby("speaker")["session"].transform("max")
    for stranger in table["speaker"].unique():
        absent = table["speaker"] == stranger
        with TemporaryDirectory() as folder:
            table[~absent & ~last].to_csv(Path(folder, "corpus.tsv"), sep="\t", index=False)
            identifier = Identifier.enrol(Path(folder, "corpus.tsv"), system=system)
        for path, speaker in table.loc[absent | last, ["path", "speaker"]].to_numpy():
            name = identifier.identify(path).speaker
            rows.append((speaker == stranger, name is not None, name == speaker))
    found = pd.DataFrame(rows, columns=["stranger", "named", "right"])
    print(found.groupby("stranger").agg(["sum", "count"]))


if __name__ == "__main__":
    data, folder = Path(sys.argv[1]), Path(sys.argv[3])
    encoder, parts = {"type": "encoder", "model": sys.argv[2]}, sys.argv[4:]
    folder.mkdir(exist_ok=True)
    if "strangers" in parts or not parts:
        print(
            "| Corpus | Microphone | Seconds | Plain, named | Encoder: named, strangers named "
            "| The same for robust | Each one's true and false claims accepted, and Cllr |"
        )
        for cast in casts(data):
            strangers(cast, data, encoder, folder)
    if "sounds" in parts or not parts:
        sounds(next(casts(data)).enrol(folder, "robust"), data)
    if "in-turn" in parts or not parts:
        for system in ("robust", encoder):
            in_turn(Path(__file__).parents[1] / "examples/demo/corpus.tsv", system)
