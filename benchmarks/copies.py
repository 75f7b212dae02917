"""How surely copies and posing microphones are found, and what it costs.

python benchmarks/copies.py DATA [recall] [honest] [growth]
"""

import io
import sys
import tempfile
import time
from functools import cache
from pathlib import Path

import numpy as np
import soundfile
import soxr

from idiophone.corpus.reader import read_corpus
from idiophone.corpus.recording import Recording
from idiophone.protocol.copies import find_copies
from idiophone.protocol.posing import posing_microphones
from idiophone.protocol.probing import probe_speakers
from idiophone.signal import degradation
from idiophone.signal.audio import read_audio
from idiophone.signal.soundprint import Print, sound_print

DATA, RATE = Path(sys.argv[1]), 16000
RNG = np.random.default_rng(1)


@cache
def speech(corpus):
    return [
        (r, read_audio(r.path, r.channel, r.start, r.end))
        for r in read_corpus(DATA / corpus).recordings
    ]


@cache
def noises():
    return [read_audio(path) for path in sorted((DATA / "noise").glob("*.ogg"))]


def coded(x, rate=RATE, **options):
    file = io.BytesIO()
    soundfile.write(file, soxr.resample(0.7 * x, RATE, rate), rate, **options)
    file.seek(0)
    return soxr.resample(soundfile.read(file, dtype="float32")[0], rate, RATE)


def noisy(x, snr_db, clip=None):
    noise = noises()[RNG.integers(len(noises())) if clip is None else clip]
    return degradation.add_noise(x, np.resize(noise, len(x)), snr_db)


def far(x, room, snr_db):
    return noisy(degradation.reverberate(x, read_audio(DATA / "rooms" / room)), snr_db)


CHANGES = {
    "gain": lambda x: 0.3 * x,
    "MP3 at 8 kbit/s": lambda x: coded(
        x, 8000, format="MP3", bitrate_mode="CONSTANT", compression_level=0.99
    ),
    "Opus at 6 kbit/s": lambda x: coded(x, format="OGG", subtype="OPUS", compression_level=1),
    "GSM": lambda x: coded(x, 8000, format="WAV", subtype="GSM610"),
    "telephone": degradation.telephone,
    "noise at 10 dB": lambda x: noisy(x, 10),
    "office at 3 m, 15 dB": lambda x: far(x, "office_3m.wav", 15),
    "hall at 5 m, 10 dB": lambda x: far(x, "hall_5m.wav", 10),
}


def row(speaker, session, number):
    path = f"/{speaker}/{session}/{number}.wav"
    return Recording(path, path, speaker, session, "close", str(number))


def printed(audio):
    return [(r, sound_print(x, RATE)) for r, x in audio]


def search(rows):
    """The copies, the faults, and the seconds of CPU for each."""
    prints = {(r.key, r.mic): p for r, p in rows}
    start = time.process_time()
    copies = find_copies(prints, {(r.key, r.mic): r.speaker for r, _ in rows})
    middle = time.process_time()
    twins = probe_speakers([r for r, _ in rows], prints, copies)
    faults = posing_microphones({(r.key, r.mic): r for r, _ in rows}, twins)
    return copies, faults, f"{middle - start:.1f} + {time.process_time() - middle:.1f} s"


def originals(seconds, each):
    """Speakers who played no part in choosing the limits. A word is the loudest second."""
    by_speaker = {}
    for r, x in speech("LibriSpeech/train-clean-5"):
        by_speaker.setdefault(r.speaker, []).append(x)
    for speaker, own in by_speaker.items():
        for number, x in enumerate(own[:each]):
            start = max(0, np.abs(x).argmax() - RATE // 2) if seconds == 1 else 0
            yield speaker, number, x[start : start + seconds * RATE]


def recall():
    """Every recording has a changed twin, cut by up to 30 ms, in a second session."""
    for seconds in (5, 1):
        sources = list(originals(seconds, 6))
        plain = printed((row(s, "a", n), x) for s, n, x in sources)
        for name, change in CHANGES.items():
            twins = printed((row(s, "b", n), change(x)[RNG.integers(480) :]) for s, n, x in sources)
            copies, faults, _ = search(plain + twins)
            right = sum(c.a[0].replace("/a/", "/b/") == c.b[0] for c in copies)
            print(
                f"{seconds} s, {name}: {right / len(sources):.0%} of {len(sources)} found, "
                f"{len(copies) - right} false, {len(faults)} of 28 speakers refused"
            )


def honest():
    demo = Path(__file__).resolve().parents[1] / "examples" / "demo"
    corpora = {
        name: speech(name)
        for name in ("dev20.tsv", "emotion12.tsv", "an4/wav/an4_clstk", "speechocean", demo)
    }
    corpora["an4 in half seconds"] = [
        (row(r.speaker, "", f"{r.utterance}{i}"), x[i : i + 8000])
        for r, x in corpora["an4/wav/an4_clstk"]
        for i in range(0, len(x) - 7999, 8000)
    ]
    for snr_db in (10, 5, 0):
        corpora[f"the same noise at {snr_db} dB"] = [
            (row(s, "", n), noisy(x, snr_db, int(s) % 30)) for s, n, x in originals(5, 8)
        ]
    for name, audio in corpora.items():
        start = time.process_time()
        rows = printed(audio)
        printing = time.process_time() - start
        copies, faults, cost = search(rows)
        print(f"{name}: {len(rows)} files, {len(copies)} copies, {len(faults)} faults, ", end="")
        print(f"{printing:.1f} + {cost}", *copies[:1])


def growth():
    """The same speech at another speed stands in for more speakers."""
    audio = speech("dev20.tsv")
    sources = list(originals(5, 4))
    planted = printed((row("original", s, n), x) for s, n, x in sources)
    for name in ("GSM", "Opus at 6 kbit/s"):
        chosen = (source for source in sources if source[1] % 2 == (name == "GSM"))
        planted += printed(
            (row(name.split()[0], s, n), CHANGES[name](x)[77:]) for s, n, x in chosen
        )
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        for speed in range(16):
            prints = [sound_print(x, 12800 + 440 * speed) for _, x in audio]
            np.save(f"{folder}/{speed}.npy", np.concatenate(prints))
            stored = np.load(f"{folder}/{speed}.npy", mmap_mode="r")
            prints = np.split(stored, np.cumsum([len(p) for p in prints])[:-1])
            own = [r._replace(speaker=f"{r.speaker}-{speed}") for r, _ in audio]
            rows += zip(own, prints, strict=True)
            if speed in (0, 3, 15):
                copies, _, cost = search(rows + planted)
                found = [c.b[0].split("/")[0] for c in copies if c.a[0].startswith("original")]
                index = sum(8 * len(Print.of(p).marks) for _, p in rows)
                print(
                    f"{speed + 1} x dev20: {cost}, {len(copies) - len(found)} false; of 56 copies "
                    f"across speakers, {found.count('GSM')} GSM and {found.count('Opus')} Opus; "
                    f"prints {sum(len(p) for _, p in rows) / 1e6:.0f} MB, index {index / 1e6:.0f} MB"
                )
        one = [(row("one", r.session, i), p) for i, (r, p) in enumerate(rows[: 4 * len(audio)])]
        print("4 x dev20 as one speaker:", search(one)[2])
    x = audio[0][1][: 5 * RATE]
    alike = printed((row("one", "", n), noisy(x, 30)[n % 500 :]) for n in range(2000))
    copies, faults, cost = search(alike)
    print(f"2,000 copies of 5 s: {len(copies)} pairs, {len(faults)} faults, {cost}")
    long = printed([(row("long", "", 0), np.concatenate([x for _, x in audio]))])
    copies, _, cost = search(long + printed(audio))
    print(f"dev20 as one file, and its {len(audio)} parts: {len(copies)} pairs, {cost}")


if __name__ == "__main__":
    sound_print(RNG.normal(size=RATE), RATE)  # compiles
    for part in sys.argv[2:] or ("recall", "honest", "growth"):
        {"recall": recall, "honest": honest, "growth": growth}[part]()
