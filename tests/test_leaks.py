"""What the check does about copies, `dev` speech, strangers and trials without speech."""

import numpy as np
import pytest
import soundfile
from helpers import small_corpus, write_rows

from idiophone.corpus.recording import Recording
from idiophone.planning.checking import check_corpus
from idiophone.protocol.description import as_text
from idiophone.protocol.findings import Copy
from idiophone.protocol.leaks import find_twins
from idiophone.protocol.net_speech import spoken_trials
from idiophone.protocol.trials import UTTERANCE, Utterance
from idiophone.signal.audio import resample
from idiophone.support.errors import InputError


@pytest.fixture
def rows(tmp_path):
    sides = {"day1": "train", "day2": "test"}
    return [row | {"split": sides[row["session"]]} for row in small_corpus(tmp_path, utterances=3)]


def check(folder, rows, **config):
    return check_corpus(
        {"corpus": str(write_rows(folder / "corpus.tsv", rows)), "test_seconds": [1]} | config
    )


def disguised(folder, source, like):
    """A row like `like`, whose audio is that of `source` at another gain, rate, cut and codec."""
    samples = soundfile.read(folder / source["path"], dtype="float32")[0]
    name = f"copy-{like['utterance']}"
    soundfile.write(folder / f"{name}.ogg", 0.5 * resample(samples[1234:], 16000, 22050), 22050)
    return like | {"path": f"{name}.ogg", "utterance": name}


@pytest.mark.parametrize("source", [0, 6])  # the same speaker's training speech, and another's
def test_a_test_utterance_that_sounds_like_training_speech_is_left_out(tmp_path, rows, source):
    clean, copy = check(tmp_path, rows), disguised(tmp_path, rows[source], rows[3])
    found = check(tmp_path, [*rows, copy])
    twin = "{speaker}/{session}/{utterance}".format(**rows[source])
    assert found["twins"] == [
        {"utterance": "voice01/day2/copy-1-2-1", "twin": twin, "left_out": True}
    ]
    assert found["trials"] == clean["trials"]
    assert f"copy-1-2-1 sounds like {twin}" in as_text(found)
    kept = check(tmp_path, [*rows, copy], keep_copies=[copy["path"]])
    assert (kept["twins"], kept["trials"][0]["trials"] > clean["trials"][0]["trials"]) == ([], True)


def test_a_corpus_whose_test_speech_is_mostly_copies_is_refused(tmp_path, rows):
    training = [row for row in rows if row["split"] == "train"]
    copies = [disguised(tmp_path, row, row | {"split": "test", "session": "b"}) for row in training]
    with pytest.raises(
        InputError, match=r"(?s)12 of 12 test .*copy-1-1-1.ogg sounds like .*/1-1-1.wav"
    ):
        check(tmp_path, training + copies)


def twins(sides, *pairs):
    """`sides` is like {"a1": "train"}, where the letter is the speaker. A pair's share is given."""
    utterances = [Utterance(key, key[0], "", 100, ["m"], side) for key, side in sides.items()]
    rows = {(key, "m"): Recording(key, key, key[0], utterance=key, file=key) for key in sides}
    copies = [Copy((a, "m"), (b, "m"), 0.9, 1, share, share) for a, b, share in pairs]
    return [tuple(twin) for twin in find_twins(utterances, copies, rows)]


def test_who_goes_and_who_stays_worked_by_hand():
    chain = twins({"a1": "train", "a2": "test", "a3": "test"}, ("a1", "a2", 0.3), ("a2", "a3", 1))
    assert chain == [("a2", "a1", True), ("a3", "a1", True)]
    assert twins({"a1": "train", "a2": "train"}, ("a1", "a2", 1)) == [("a2", "a1", True)]
    assert twins({"a1": "train", "a2": "train"}, ("a1", "a2", 0.3)) == []
    assert twins({"a1": "test", "b1": "test"}, ("a1", "b1", 1)) == [
        ("a1", "b1", True),
        ("b1", "a1", True),
    ]
    assert twins({"a1": "train", "b1": "train"}, ("a1", "b1", 1)) == [
        ("a1", "b1", False),
        ("b1", "a1", False),
    ]
    assert twins({"a1": "dev", "a2": "test"}, ("a1", "a2", 0.3)) == [("a1", "a2", True)]


def test_trials_without_speech_are_left_out_by_hand():
    a = Utterance("a", "x", "", 250, ["m"], "test", speech=[[90, 119], [230, 250]])
    b = Utterance("b", "x", "", 150, ["m"], "test", speech=[])
    trials = spoken_trials([a, b], [UTTERANCE, 1])
    assert [*zip(trials["seconds"], trials["number"], strict=True)] == [(UTTERANCE, 0), (1, 2)]


def test_the_closest_microphone_decides_which_trials_hold_speech(tmp_path, rows):
    rng, far = np.random.default_rng(0), []
    for row in rows:
        speech = soundfile.read(tmp_path / row["path"])[0]
        near = np.r_[speech, np.zeros(64000)] + rng.normal(0, 1e-4, len(speech) + 64000)
        soundfile.write(tmp_path / row["path"], near, 16000)
        soundfile.write(tmp_path / f"far{row['path']}", rng.normal(0, 0.1, len(near)), 16000)
        far.append(row | {"path": f"far{row['path']}", "mic": "far"})
    (alone,) = check(tmp_path, rows)["trials"]
    assert 12 * 3 <= alone["left_out_without_speech"] <= 12 * 4.5
    for distances in ({}, {"near": 0.1, "far": 5}):
        (both,) = check(tmp_path, rows + far, distances_m=distances, test_mics=["far"])["trials"]
        assert both | {"mics": "near"} == alone


def test_dev_speech_is_on_neither_side(tmp_path, rows):
    split = [row | {"split": "Validation"} if row["utterance"][-1] == "3" else row for row in rows]
    found, without = check(tmp_path, split), check(tmp_path, [r for r in split if r in rows])
    assert (found["mics"], found["trials"]) == (without["mics"], without["trials"])
    assert "8 `dev` utterances are neither enrolled nor tested." in found["notes"]


def test_a_microphone_that_a_speaker_lacks_trains_nothing_unless_it_is_asked_to(tmp_path, rows):
    second = [row | {"mic": "second"} for row in rows if row["speaker"] != "voice04"]
    assert [row["train_minutes"] > 0 for row in check(tmp_path, rows + second)["mics"]] == [
        True,
        False,
    ]
    with pytest.raises(InputError, match="'voice04' has no training speech on second"):
        check(tmp_path, rows + second, train_mics=["second"])


def test_strangers_must_be_meant(tmp_path, rows):
    rows = [row for row in rows if (row["speaker"], row["split"]) != ("voice04", "train")]
    with pytest.raises(InputError, match="`strangers`"):
        check(tmp_path, rows)
    found = check(tmp_path, rows, strangers="true")
    assert (found["speakers"], found["trials"][0]["speakers_tested"]) == (3, 3)
    assert check(tmp_path, rows, strangers="voice03, voice04")["speakers"] == 2


def test_the_check_accounts_for_every_column_and_file(tmp_path, rows):
    (tmp_path / "notes.docx").touch()
    write_rows(tmp_path / "corpus.tsv", [row | {"Mood": "calm"} for row in rows[:-1]])
    text = as_text(check_corpus({"corpus": str(tmp_path)}))
    for expected in (
        "voice01, voice02",
        "day1, day2",
        "Mood: the trait `mood`",
        "notes.docx",
        rows[-1]["path"],
    ):
        assert expected in text


def test_the_check_finds_what_would_stop_the_run_later(tmp_path, rows):
    with pytest.raises(InputError, match="Name the right `language`"):
        check(tmp_path, [row | {"text": "příliš žluťoučký"} for row in rows], systems=["phone-hmm"])
    with pytest.raises(InputError, match="allows a distance"):
        check(tmp_path, rows, simulate=[{"name": "far", "distance_m": 50}])
