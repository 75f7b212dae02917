import math
import os
import tracemalloc

import numpy as np
import pytest
import soundfile
from helpers import DEMO, demo_audio, demo_rows, read_rows, write_rows
from hypothesis import given
from hypothesis import strategies as st
from voices import STORED, all_new_speech, new_speech, rows_of, table

from idiophone import Identifier, InputError
from idiophone.cli import main
from idiophone.identify import sections
from idiophone.identify.hearing import Stretches
from idiophone.signal.audio import read_audio, resample
from idiophone.signal.degradation import add_noise, coloured_noise, random_response, reverberate

FORMAT_1 = STORED / "model-1.npz"
TIME = np.arange(80000) / 16000


def identify(capsys, *arguments, status=0):
    return rows_of(capsys, "identify", *arguments, status=status)


def test_enrolled_speakers_are_named_and_a_stranger_is_unknown(model, capsys):
    rows = identify(capsys, model, *map(new_speech, (1, 4, 10)))
    assert [row["speaker"] for row in rows] == ["voice01", "voice04", "unknown"]
    assert float(rows[0]["confidence"]) > 0.8
    assert rows[0]["calibration"] == "calibrated"
    for option in ("--closed-set", "--false-accept-rate=99%"):
        assert identify(capsys, model, new_speech(10), option)[0]["speaker"] == rows[2]["best"]


def test_unusable_audio_says_why_and_does_not_stop_the_rest(model, capsys, tmp_path):
    speech = demo_audio("audio/voice01/day3/1.opus")
    soundfile.write(tmp_path / "a.wav", speech[8000:12000], 16000)
    soundfile.write(tmp_path / "b.wav", np.random.default_rng(0).normal(0, 0.1, 80000), 16000)
    soundfile.write(tmp_path / "c.wav", resample(speech, 16000, 8000), 8000)
    (tmp_path / "d.wav").write_text("not audio")
    soundfile.write(tmp_path / "e.wav", resample(speech, 16000, 44100), 44100)
    assert [row["status"] for row in identify(capsys, model, tmp_path, status=1)] == [
        *("too little speech", "too little speech", "narrowband audio", "unreadable", "identified")
    ]


def test_no_bad_file_or_folder_stops_the_rest(model, capsys, tmp_path, monkeypatch):
    speech = demo_audio("audio/voice01/day3/1.opus")
    (tmp_path / "empty.wav").touch()
    (tmp_path / "locked").mkdir()
    (tmp_path / "bare").mkdir()
    soundfile.write(tmp_path / "nan.wav", np.r_[speech, np.nan], 16000, "FLOAT")
    soundfile.write(tmp_path / "two.wav", np.c_[speech, speech[::-1]], 16000)
    soundfile.write(tmp_path / "huge.wav", speech * 1e30, 16000, "FLOAT")
    soundfile.write(tmp_path / "tiny.wav", speech[:5], 44100)
    scan = os.scandir

    def refusing(path):
        if str(path).endswith("locked"):
            raise PermissionError(13, "Permission denied", path)
        return scan(path)

    monkeypatch.setattr(os, "scandir", refusing)
    bad = [
        "locked",
        "bare",
        "empty.wav",
        "nan.wav",
        "two.wav",
        "missing.wav",
        "x" * 300,
        "huge.wav",
    ]
    places = [tmp_path / name for name in (*bad, "tiny.wav")]
    rows = identify(capsys, model, *places, new_speech(1), status=1)
    assert [row["status"] for row in rows] == [
        *["unreadable"] * len(bad),
        "too little speech",
        "identified",
    ]


def tune(seed):
    """Notes of any length and timbre, plucked or held, with or without vibrato."""
    rng = np.random.default_rng(seed)
    size = rng.choice([2000, 4000, 8000])
    notes = np.repeat(rng.integers(0, 15, 80000 // size), size)
    notes = notes + rng.choice([0, 0.4]) * np.sin(2 * np.pi * 6 * TIME)
    phase = 2 * np.pi * np.cumsum(rng.uniform(90, 300) * 2 ** (notes / 12)) / 16000
    tone = sum(np.sin(h * phase) / h for h in range(1, rng.integers(2, 12)))
    return 0.1 * tone * np.exp(-rng.choice([0, 8]) * (TIME % (size / 16000)))


def assert_nameless(model, sounds):
    for identifier in map(Identifier.load, (model, FORMAT_1)):
        for sound in sounds:
            for closed_set in (False, True):
                found = identifier.identify(sound, closed_set=closed_set, false_accept_rate=0.99)
                assert (found.speaker, found.status, found.ranking) == (
                    None,
                    "too little speech",
                    [],
                )


def test_silence_tones_and_music_get_no_name_in_any_mode(model):
    silences = [np.zeros(0), np.zeros(80000), np.full(80000, 0.5)]
    tones = [np.sin(2 * np.pi * hz * TIME) * (TIME % 1 < 0.5) for hz in (120, 440, 2000)]
    assert_nameless(model, [*silences, *tones, *map(tune, range(30))])


def test_chainsaws_clocks_and_fires_get_no_name_in_any_mode(model, data):
    assert_nameless(model, [read_audio(path) for path in data.glob("noise/*.ogg")])


def test_a_word_does_not_vouch_for_a_minute_of_music(model):
    word = demo_audio("audio/voice01/day3/1.opus")[16000:32000]
    assert Identifier.load(model).identify(word, closed_set=True).speaker == "voice01"
    assert_nameless(model, [np.concatenate([word, *map(tune, range(12))])])


def test_speech_at_5_db_in_a_hall_is_still_named(model):
    identifier, rng = Identifier.load(model), np.random.default_rng(0)
    for voice in range(1, 7):
        far = reverberate(read_audio(new_speech(voice)), random_response(0.8, -4, rng))
        far = add_noise(far, coloured_noise(len(far), 1, rng), 5)
        assert identifier.identify(far, closed_set=True).speaker == f"voice{voice:02}"


@pytest.mark.parametrize("rate", [16000, 44100])
def test_nothing_before_telephone_speech_hides_its_band(model, rate):
    identifier, rng = Identifier.load(model), np.random.default_rng(0)
    wide = resample(demo_audio("audio/voice01/day3/1.opus"), 16000, rate)
    narrow = resample(resample(wide, rate, 8000), 8000, rate)
    for level in (0, 1e-4, 0.1):
        lead = rng.normal(0, level, 12 * rate)
        found = [identifier.identify(np.r_[lead, x], sample_rate=rate) for x in (narrow, wide)]
        assert [f.status == "narrowband audio" for f in found] == [True, False]


def test_every_voice_as_the_stranger_in_turn_keeps_to_the_rate(tmp_path):
    """One utterance a session keeps this quick. benchmarks/open_set.py enrols them all."""
    rows, names = [row | {"path": DEMO / row["path"]} for row in demo_rows(10, 3, 4)], []
    for stranger in sorted({row["speaker"] for row in rows}):
        others = [r for r in demo_rows(10, 2, 1) if r["speaker"] != stranger]
        corpus = write_rows(
            tmp_path / "corpus.tsv", [r | {"path": DEMO / r["path"]} for r in others]
        )
        identifier = Identifier.enrol(corpus)
        names += [identifier.identify(r["path"]).speaker for r in rows if r["speaker"] == stranger]
    assert len(names) == 120
    assert np.mean([name is not None for name in names]) <= 0.01


@pytest.mark.xfail(strict=True, reason="voice04 and voice10 are near twins")
def test_small_models_keep_to_the_rate_when_a_stranger_is_a_near_twin(model, tmp_path):
    others = Identifier.enrol(table(tmp_path / "others.tsv", range(7, 11)))
    found = {
        row["path"]: identifier.identify(DEMO / row["path"]).speaker
        for identifier in (Identifier.load(model), others)
        for row in demo_rows(10, 3, 4)
        if row["speaker"] not in identifier.speakers
    }
    assert len(found) == 120
    assert np.mean([name is not None for name in found.values()]) <= 0.01


def test_a_confidence_comes_only_with_a_name_that_is_likely_right(model, capsys):
    rows = identify(capsys, model, *map(new_speech, range(1, 11)))
    assert [row["status"] for row in rows] == ["identified"] * 6 + ["unknown"] * 4
    assert min(float(row["confidence"]) for row in rows[:6]) >= 0.5
    assert {row["confidence"] for row in rows[6:]} == {""}
    doubting = Identifier.load(model)
    doubting.confidence.open_set[:] = [0, 0, 0, 0, 0, -0.1]
    assert doubting.identify(new_speech(1)).status == "unknown"
    (row,) = identify(capsys, FORMAT_1, new_speech(2), "--closed-set")
    assert (row["speaker"], row["calibration"], row["confidence"]) == (
        "voice02",
        "uncalibrated",
        "",
    )


def test_speakers_are_added_and_removed_without_the_others_audio(model, tmp_path, capsys):
    (own := tmp_path / "model").write_bytes(model.read_bytes())
    more = str(table(tmp_path / "more.tsv", [10]))
    assert main(["enrol", more, "--output", str(own)]) == 1
    assert own.read_bytes() == model.read_bytes()
    assert main(["enrol", more, "--output", str(own), "--add", "--remove", "voice01"]) == 0
    assert [row["speaker"] for row in identify(capsys, own, new_speech(10), new_speech(2))] == [
        "voice10",
        "voice02",
    ]
    assert "voice01" not in Identifier.load(own).speakers
    with pytest.raises(InputError, match="Already enrolled"):
        Identifier.load(own).add(more)


def test_two_speakers_in_one_session_work_and_are_uncalibrated(tmp_path):
    found = Identifier.enrol(table(tmp_path / "two.tsv", [1, 2], ["day1"])).identify(
        new_speech(2), closed_set=True
    )
    assert (found.speaker, found.calibrated) == ("voice02", False)
    assert math.isnan(found.confidence)


def test_a_removed_speaker_is_gone_from_a_model_in_use(model):
    identifier = Identifier.load(model)
    before = identifier.identify(new_speech(1)).ranking
    identifier.remove("voice01")
    assert dict(identifier.identify(new_speech(1)).ranking) == pytest.approx(
        dict(before[1:]), abs=1e-5
    )


def test_four_real_speakers_do_not_let_strangers_in(data, tmp_path):
    rows = [
        r | {"path": data / r["path"]}
        for r in read_rows(data / "dev20.tsv")
        if r["split"] == "train"
    ]
    own = [r for r in rows if r["speaker"] in ("1272", "1462", "174", "2035")]
    identifier = Identifier.enrol(write_rows(tmp_path / "four.tsv", own[::4]))
    strangers = [identifier.identify(r["path"]).speaker for r in rows[::6] if r not in own]
    assert strangers.count(None) > 0.95 * len(strangers)
    assert (
        np.mean([identifier.identify(r["path"]).speaker == r["speaker"] for r in own[1::4]]) > 0.75
    )


def test_a_conversation_is_not_taken_for_one_person(model):
    identifier, (first, second) = Identifier.load(model), map(all_new_speech, (1, 2))
    turns = [x[n * 96000 : (n + 1) * 96000] for n in range(5) for x in (first, second)]
    for talk in (np.concatenate(turns), np.concatenate(turns * 9)):
        found = identifier.identify(talk)
        assert (found.speaker, found.status) == (None, "several speakers")
        assert identifier.verify("voice01", talk).decision == "several speakers"
    assert identifier.identify(np.tile(first, 3)).speaker == "voice01"


def test_an_encoder_stops_early_in_a_long_file_with_the_same_decisions(readers):
    identifier, speech = readers
    for name in list(speech)[5:11]:
        long = np.resize(speech[name], 70 * 16000)
        early, whole = (identifier.identify(long, hear_all=flag) for flag in (False, True))
        assert early.speaker == whole.speaker == (name if name in identifier.speakers else None)
        assert early.heard_seconds <= 24 < 65 < whole.heard_seconds
        assert early.speech_seconds == whole.speech_seconds


def test_a_long_file_in_doubt_is_heard_whole(readers):
    identifier, speech = readers
    long = np.resize(speech[name := identifier.speakers[0]], 60 * 16000)
    score = identifier.verify(name, long).score
    rates = np.geomspace(1e-14, 0.1, 400)
    borderline = min(rates, key=lambda r: abs(identifier.confidence.threshold(r, 60, 1) - score))
    assert identifier.verify(name, long, false_accept_rate=borderline).heard_seconds > 55


def test_memory_does_not_grow_with_a_recordings_length(tmp_path):
    identifier, peaks = Identifier.load(FORMAT_1), []
    for minutes in (18, 42):
        soundfile.write(
            tmp_path / "long.wav", np.resize(all_new_speech(2), minutes * 960_000), 16000
        )
        tracemalloc.start()
        found = identifier.identify(tmp_path / "long.wav", closed_set=True)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
        assert (found.speaker, found.heard_seconds) == (
            "voice02",
            pytest.approx(minutes * 60, rel=0.1),
        )
    assert peaks[1] < 1.15 * peaks[0]


@pytest.mark.parametrize("rate", [8000, 16000, 44100])
def test_sections_join_up_to_the_resampled_recording(rate, monkeypatch):
    monkeypatch.setattr(sections, "SECTION_SECONDS", 2)
    samples = np.random.default_rng(0).normal(0, 0.1, round(7.3 * rate)).astype(np.float32)
    parts = list(sections.Recording(samples, rate, None, "wideband").sections())
    assert [part.first for part in parts] == [0, 200, 400, 600]
    joined = np.concatenate([part.samples for part in parts])
    np.testing.assert_allclose(joined, resample(samples, rate), atol=1e-5)


@given(st.integers(1, 64), st.sampled_from([8, 16, 32]))
def test_stretches_come_from_all_over_and_later_rounds_add_to_them(kept, count):
    stretches = Stretches(list(range(kept)))
    chosen = stretches.first(count)
    assert len(set(chosen)) == min(count, kept)
    assert chosen == stretches.first(2 * count)[:count]
    assert np.diff([-1, *sorted(chosen), kept]).max() <= kept / count + 2


def test_a_wideband_model_takes_speakers_whose_band_is_only_somewhat_narrower(tmp_path):
    rows = [
        r | {"path": tmp_path / f"{r['utterance']}.wav", "source": r["path"]}
        for r in demo_rows(2, 1)
    ]
    for row in rows:
        soundfile.write(row["path"], resample(demo_audio(row.pop("source")), 16000, 11025), 11025)
    corpus = write_rows(tmp_path / "corpus.tsv", rows)
    assert Identifier.enrol(corpus, system="gmm").band == "5khz"
    assert Identifier.enrol(corpus, system="gmm", band="wideband").band == "wideband"


def test_samples_may_be_a_list_or_integers_and_their_rate_a_float(model):
    identifier, samples = Identifier.load(model), read_audio(new_speech(1))
    for audio in (samples.tolist(), (samples * 32767).astype(np.int16)):
        assert identifier.identify(audio, sample_rate=16000.0).speaker == "voice01"
    for rate in (0, 16, 16000.5):
        with pytest.raises(InputError, match="Give it in Hz"):
            identifier.identify(samples, sample_rate=rate)
