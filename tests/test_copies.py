"""Copies and posing microphones, by their sound."""

import io
import json
import re
from dataclasses import asdict

import numpy as np
import pytest
import soundfile
import soxr
from helpers import DEMO, demo_audio
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.cluster.hierarchy import DisjointSet
from scipy.signal import hilbert

from idiophone.cache.corpus import StoredPrints, save_prints
from idiophone.corpus.reader import read_corpus
from idiophone.corpus.recording import Recording
from idiophone.protocol.copies import find_copies
from idiophone.protocol.findings import WHOLE, Findings
from idiophone.protocol.posing import posing_microphones
from idiophone.protocol.search import search
from idiophone.signal import degradation
from idiophone.signal.audio import read_audio
from idiophone.signal.coherence import match
from idiophone.signal.soundprint import Print, sound_print

RATE = 16000
TIME = np.arange(20 * RATE) / RATE


def said(number, speaker=1):
    """One of a demo voice's twelve sentences, each about 8 s long."""
    return demo_audio(f"audio/voice{speaker:02}/day{number // 4 + 1}/{number % 4 + 1}.opus")


def strangers():
    return [said(0, speaker) for speaker in range(2, 8)]


def copies_among(*audio):
    return find_copies({i: sound_print(x, RATE) for i, x in enumerate(audio)})


def coded(x, rate=RATE, **options):
    file = io.BytesIO()
    soundfile.write(file, soxr.resample(x, RATE, rate), rate, **options)
    file.seek(0)
    return soundfile.read(file, dtype="float32")


def noisy(x, snr_db, seed=0):
    noise = degradation.coloured_noise(len(x), 1, np.random.default_rng(seed))
    return degradation.add_noise(x, noise, snr_db)


def far(x, seed):
    """Later by up to 2 s, longer, in a room whose echoes are far stronger than the direct sound."""
    room = degradation.random_response(0.6, -13, np.random.default_rng(0))
    padded = np.pad(x, np.random.default_rng(seed).integers(2 * RATE, size=2))
    return noisy(degradation.reverberate(padded, room), 10, seed)


def row(path, session="", mic="close", utterance=None):
    return Recording(path, f"/c/{path}", path.split("/")[0], session, mic, utterance or path)


def examined(audio):
    """The copies and the faults of pairs of a recording and its samples."""
    prints = {(r.key, r.mic): sound_print(x, RATE) for r, x in audio}
    found = search([r for r, _ in audio], prints)
    return found.copies, posing_microphones({(r.key, r.mic): r for r, _ in audio}, found.twins)


def folder(path, audio, **fields):
    fields.setdefault("session", path.split("/")[-1])
    return [(row(f"{path}/{n}.wav", **fields), x) for n, x in enumerate(audio)]


CHANGES = {
    "quiet": lambda x: (1e-4 * x, RATE),
    "scaled like integers": lambda x: (2**31 * x, RATE),
    "inverted": lambda x: (-x, RATE),
    "clipped": lambda x: (np.clip(x, -0.2, 0.2), RATE),
    "8 kHz": lambda x: (soxr.resample(x, RATE, 8000), 8000),
    "44.1 kHz": lambda x: (soxr.resample(x, RATE, 44100), 44100),
    "384 kHz": lambda x: (soxr.resample(x, RATE, 384000), 384000),
    "mp3": lambda x: coded(x, 8000, format="MP3", compression_level=0.99),
    "opus": lambda x: coded(x, format="OGG", subtype="OPUS", compression_level=1),
    "gsm": lambda x: coded(x, 8000, format="WAV", subtype="GSM610"),
    "telephone": lambda x: (degradation.telephone(x), RATE),
    "noise": lambda x: (noisy(x, 10), RATE),
    "hum": lambda x: (x + 0.2 * np.sin(2 * np.pi * 450 * TIME[: len(x)]), RATE),
    "padded": lambda x: (np.pad(x, 30011), RATE),
}


@pytest.mark.parametrize("change", CHANGES)
def test_a_changed_copy_is_found_whole(change):
    prints = {i: sound_print(x, RATE) for i, x in enumerate([said(0), said(1), *strangers()])}
    prints["copy"] = sound_print(*CHANGES[change](said(0)[77:]))
    (copy,) = find_copies(prints)
    assert (copy.a, copy.b) == (0, "copy")
    assert min(copy.share_of_a, copy.share_of_b) >= WHOLE


def test_the_similarity_is_the_best_correlation_over_delay_and_phase():
    x = said(0)[: 2 * RATE]
    a, b = (Print.of(sound_print(y, RATE)) for y in (x, noisy(np.pad(x, (333, 0))[: len(x)], 15)))
    u, v = ((p.wave(0, p.frames) * p.weights(0, p.frames)[:, None]).ravel() for p in (a, b))
    expected = np.abs(np.correlate(hilbert(v), u, "full")).max() / np.sqrt((u @ u) * (v @ v))
    assert match(a, b, 0, 60).similarity == pytest.approx(expected, abs=0.02)
    assert match(a, a, 0, 60).similarity == pytest.approx(1, abs=1e-3)


@settings(max_examples=15)
@given(st.integers(0, 4 * RATE), st.integers(RATE, 3 * RATE), st.integers(0, 11))
def test_any_cut_is_found_as_a_part_of_its_source(start, length, number):
    source = said(number)
    (copy,) = copies_among(source, *strangers(), 0.5 * source[start : start + length])
    assert (copy.a, copy.b) == (0, 7)
    assert copy.share_of_b >= WHOLE > copy.share_of_a
    assert copy.seconds <= length / RATE + 0.1


def test_two_files_that_share_their_middle_or_both_ends():
    a, b, c, d, e, f = (x[: 6 * RATE] for x in strangers())
    (copy,) = copies_among(np.r_[a, b, c], np.r_[d[999:], b, e])
    assert copy.seconds == pytest.approx(6, abs=0.6)
    assert max(copy.share_of_a, copy.share_of_b) < 0.5
    (copy,) = copies_among(np.r_[a, b, c], np.r_[a, f, c])
    assert copy.seconds == pytest.approx(12, abs=1)


def test_a_long_copy_is_followed_while_the_clocks_drift():
    x = np.concatenate([said(n, speaker) for speaker in (1, 2) for n in range(12)])
    (copy,) = copies_among(x, soxr.resample(x, RATE, RATE * 1.0001))
    assert copy.seconds == pytest.approx(len(x) / RATE, rel=0.02)


def test_many_copies_give_few_pairs_that_join_them_all():
    copies = copies_among(*(noisy(said(0)[n : 3 * RATE], 30, n) for n in range(100)))
    groups = DisjointSet(range(100))
    for copy in copies:
        groups.merge(copy.a, copy.b)
    assert groups.n_subsets == 1
    assert len(copies) < 200


def test_the_demo_voices_repeat_phrases_and_are_no_copies():
    assert examined([(r, read_audio(r.path)) for r in read_corpus(DEMO).recordings]) == ([], [])


def tone(seconds, *hertz):
    return sum(
        0.4 * np.sin(2 * np.pi * f * TIME[: int(seconds * RATE)]) / len(hertz) for f in hertz
    )


SHARED = {
    "silence": lambda x: np.pad(x, 6 * RATE),
    "tone before": lambda x: np.r_[tone(6, 1000), x],
    "beeps around": lambda x: np.r_[tone(0.5, 880), x, tone(0.5, 880)],
    "tone throughout": lambda x: x + tone(len(x) / RATE, 700),
    "buzz": lambda x: np.pad(x, 3 * RATE) + tone(len(x) / RATE + 6, *range(50, 1500, 50)),
    "noise": lambda x: noisy(np.pad(x, (6 * RATE, 0)), 5),
}


@pytest.mark.parametrize("shared", SHARED)
def test_a_shared_background_is_no_copy(shared):
    audio = [SHARED[shared](said(n, n + 1)[: 4 * RATE]) for n in range(10)]
    assert examined(folder("ann/a", audio[:5]) + folder("ann/b", audio[5:])) == ([], [])


def test_recordings_without_speech_match_nothing():
    rng = np.random.default_rng(0)
    hums = [tone(20, 350, 400) + rng.normal(0, 0.01, len(TIME)) for _ in range(3)]
    audio = [np.zeros(RATE), np.zeros(RATE), np.ones(800), np.zeros(0), tone(3, 440), *hums]
    assert examined(folder("ann/a", audio)) == ([], [])
    assert find_copies({}) == []


def sentences(speaker=1, numbers=range(8)):
    return [said(n, speaker)[: 3 * RATE + 999 * n] for n in numbers]


def other_mic(x):
    return np.convolve(x, [0.6, 0.3, 0.05], "same")[320:]


@pytest.mark.parametrize(
    "names",
    [
        ("ann/headset/{}.wav", "ann/lapel/{}.wav"),
        ("ann/ann_{}_mic1.flac", "ann/ann_{}_mic2.flac"),
        ("ann/monday/near-{}.wav", "ann/monday/far-{}.wav"),
    ],
)
def test_the_suggested_pattern_reads_posing_microphones_as_parallel(tmp_path, names):
    for n, x in enumerate(sentences(numbers=range(5))):
        for name, samples in zip(names, (x, other_mic(x)), strict=True):
            (path := tmp_path / name.format(n)).parent.mkdir(parents=True, exist_ok=True)
            soundfile.write(path, samples, RATE)

    def faults(pattern):
        recordings = read_corpus(tmp_path, pattern).recordings
        return examined([(r, read_audio(r.path)) for r in recordings])[1]

    (fault,) = faults(None)
    assert "look like parallel microphones" in fault
    assert all(name.format(0) in fault for name in names)
    pattern = re.search('`pattern: "(.*)"`', fault)[1]
    assert len({r.key for r in read_corpus(tmp_path, pattern).recordings}) == 5
    assert faults(pattern) == []


@pytest.mark.parametrize("fields", [{}, {"session": "near"}, {"mic": "wall"}])
def test_a_far_microphone_is_found_under_unrelated_names(fields):
    distant = [far(x, n) for n, x in enumerate(sentences())][::-1]
    copies, faults = examined(folder("ann/near", sentences()) + folder("ann/x", distant, **fields))
    assert len(copies) < 4
    assert len(faults) == 1
    assert "`mic`" in faults[0]
    assert "pattern" not in faults[0]


def test_a_far_microphone_in_one_of_many_sessions_is_found():
    audio = folder("ann/near", sentences()) + folder("ann/far", map(far, sentences(), range(8)))
    for day in (2, 3, 4):
        audio += folder(f"ann/day{day}", sentences(day))
    assert len(examined(audio)[1]) == 1


def test_one_long_file_a_microphone_is_enough_where_all_speakers_have_that():
    audio = []
    for speaker in (1, 2, 3):
        x = np.concatenate(sentences(speaker))
        audio += folder(f"{speaker}/headset", [x]) + folder(f"{speaker}/lapel", [other_mic(x)])
    assert len(examined(audio)[1]) == 3


def test_a_few_copies_or_one_file_copied_often_are_no_microphones():
    few, often = [], []
    for speaker in (1, 2, 3):
        own = sentences(speaker, range(9))
        few += folder(f"{speaker}/a", own[:6]) + folder(f"{speaker}/b", own[3:])
        often += folder(f"{speaker}/a", own) + folder(f"{speaker}/b", own[:1] * 40)
    copies, faults = examined(few)
    assert (len(copies), faults) == (9, [])
    assert examined(often)[1] == []


def test_jobs_that_share_the_search_by_speaker_find_what_one_finds(tmp_path):
    own = {name: folder(f"{name}/a", sentences(n, range(5))) for n, name in enumerate("abc", 1)}
    own["a"] += folder("a/b", map(other_mic, sentences(1, range(5))))
    own["b"] += folder("b/b", [noisy(sentences(3)[2], 20), sentences(2)[0][RATE:]])
    own["c"] += folder("c/b", map(far, sentences(3, range(5)), range(5)))
    prints = {n: {(r.key, r.mic): sound_print(x, RATE) for r, x in own[n]} for n in own}
    for name in own:
        save_prints(tmp_path / name, prints[name])
    stored = StoredPrints(tmp_path / name for name in "cab")
    parts = (asdict(search([r for r, _ in own[name]], stored)) for name in "cba")
    joined = Findings.join(Findings.of(json.loads(json.dumps(part))) for part in parts)
    rows = [r for name in own for r, _ in own[name]]
    assert joined == search(rows, prints["a"] | prints["b"] | prints["c"])
    assert ("b", "c") in {(c.a[0][0], c.b[0][0]) for c in joined.copies}
    assert len(joined.twins["a"][1].clear) == 5
    assert joined.twins["c"][1].faint


def test_declared_microphones_are_not_posing():
    def corpus(linked):
        return [
            (row(f"ann/{mic}/{n}.wav", "monday", mic, str(n) if linked else None), heard)
            for n, x in enumerate(sentences())
            for mic, heard in (("a", x), ("b", other_mic(x)), ("c", far(x, n)))
        ]

    assert examined(corpus(True))[1] == []
    assert examined(corpus(False))[1] == []  # one session is on one side, linked or not


def recorded(path):
    return [(r, read_audio(r.path)) for r in read_corpus(path).recordings]


def test_actors_who_say_the_same_in_two_sessions_pass(data):
    """The corpus itself holds one take twice, under two names."""
    audio = [(r._replace(session=r.path[-9]), x) for r, x in recorded(data / "emotion12.tsv")]
    (copy,), faults = examined(audio)
    assert copy.a[0].endswith("03-01-03-01-02-01-07.opus")
    assert copy.b[0].endswith("03-01-03-01-02-02-07.opus")
    assert copy.similarity > 0.999
    assert faults == []


def test_repeated_words_pass(data):
    assert examined(recorded(data / "an4" / "wav" / "an4_clstk")) == ([], [])


@pytest.mark.parametrize(("room", "snr_db"), [("office_3m", 15), ("hall_5m", 10)])
def test_real_speech_in_a_measured_room_is_found(data, room, snr_db):
    response, noises = read_audio(data / f"rooms/{room}.wav"), sorted(data.glob("noise/*.ogg"))
    rng, audio = np.random.default_rng(0), []
    for speaker in sorted(path for path in (data / "aligned").iterdir() if path.is_dir()):
        near = [read_audio(path)[: 3 * RATE] for path in sorted(speaker.rglob("*.flac"))]
        distant = []
        for x in near:
            heard = degradation.reverberate(np.pad(x, rng.integers(2 * RATE, size=2)), response)
            noise = np.resize(read_audio(rng.choice(noises)), len(heard))
            distant.append(degradation.add_noise(heard, noise, snr_db))
        audio += folder(f"{speaker.name}/a", near) + folder(f"{speaker.name}/b", distant[::-1])
    assert len(examined(audio)[1]) == 4
