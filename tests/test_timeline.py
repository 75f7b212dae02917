"""Who spoke when, scored by pyannote.metrics and read back by other tools."""

import itertools

import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.image import imread
from meetings import assemble, errors
from praatio import textgrid
from pyannote.database.util import load_rttm
from scipy.cluster.hierarchy import fcluster, linkage
from test_identify import tune
from voices import STORED, all_new_speech, new_speech

from idiophone import Identifier, InputError
from idiophone.cli import main
from idiophone.identify import sections, voices
from idiophone.identify.timeline import Timeline, Turn
from idiophone.identify.timeline_files import talk_time, write_picture
from idiophone.signal.audio import read_audio, resample
from idiophone.signal.degradation import add_noise, coloured_noise, reverberate


def meeting(speech, enrolled, seed=0):
    samples, turns = assemble(speech, 80, 0.5, np.random.default_rng(seed))
    return samples, [(a, b, name if name in enrolled else "unknown") for a, b, name in turns]


@pytest.fixture(scope="module")
def demo():
    names = ["voice01", "voice02", "voice03"]
    return meeting({f"voice{n:02}": all_new_speech(n) for n in (1, 2, 3, 8)}, names)


def timeline(*arguments):
    return main(["timeline", *map(str, arguments)])


BLURRED = pytest.mark.xfail(strict=True, reason="8%: the hall's echo blurs each change of speaker")
FAINT = pytest.mark.xfail(
    strict=True, reason="reader 1993 is 13 dB quieter than the rest, and so in the noise"
)


@pytest.mark.parametrize(
    ("room", "levelled"),
    [
        (None, False),
        ("office_3m", True),
        pytest.param("hall_5m", True, marks=BLURRED),
        pytest.param("office_3m", False, marks=FAINT),
        pytest.param("hall_5m", False, marks=FAINT),
    ],
)
def test_a_real_meeting_with_a_stranger_has_few_wrong_names(readers, data, room, levelled):
    (identifier, speech), rng, total = readers, np.random.default_rng(0), 0
    for seed, cast in enumerate(([0, 1, 2, 3, 8], [4, 5, 6, 7, 9])):
        present = {name: speech[name] for name in np.array(list(speech))[cast]}
        present = {name: x / (x.std() if levelled else 1) for name, x in present.items()}
        samples, truth = meeting(present, identifier.speakers, seed)
        if room:
            samples = reverberate(samples, read_audio(data / f"rooms/{room}.wav"))
            samples = add_noise(samples, coloured_noise(len(samples), 1, rng), 15)
        total = total + errors(truth, identifier.timeline(samples))
    wrong, missed, added, seconds = total
    assert wrong / seconds <= 0.05
    assert (missed + added) / seconds <= 0.15


def test_the_default_system_follows_a_meeting_across_sections(model, demo, monkeypatch):
    monkeypatch.setattr(sections, "SECTION_SECONDS", 40)
    turns = Identifier.load(model).timeline(resample(demo[0], 16000, 22050), sample_rate=22050)
    wrong, missed, _, seconds = errors(demo[1], turns)
    assert (wrong + missed) / seconds < 0.1
    assert all(a.start < a.end <= b.start for a, b in itertools.pairwise(turns))
    assert turns.seconds == pytest.approx(len(demo[0]) / 16000, abs=0.01)


def test_a_closed_set_leaves_no_one_unknown(model, demo):
    found = Identifier.load(model).timeline(demo[0], closed_set=True)
    assert {turn.speaker for turn in found} <= {f"voice0{n}" for n in range(1, 7)}


@pytest.mark.parametrize("seconds", [0, 0.01, 0.3, 0.7, 1, 2, 9])
def test_one_voice_of_any_length_is_that_voice_or_nothing(model, seconds):
    samples = read_audio(new_speech(1))[8000:][: round(seconds * 16000)]
    found = Identifier.load(model).timeline(samples, closed_set=True)
    assert {turn.speaker for turn in found} == ({"voice01"} if seconds > 0.5 else set())


def test_music_and_silence_have_no_turns_and_telephone_speech_is_refused(model):
    for identifier in map(Identifier.load, (model, STORED / "model-1.npz")):
        for sound in (np.zeros(160000), np.concatenate([*map(tune, range(12))])):
            assert identifier.timeline(sound, closed_set=True) == []
        with pytest.raises(InputError, match="--band narrowband"):
            identifier.timeline(resample(all_new_speech(1), 16000, 8000), sample_rate=8000)


def test_rttm_textgrid_and_picture_hold_the_same_turns(model, demo, tmp_path, capsys):
    identifier = Identifier.load(model)
    enrolment = identifier.gallery.members[0].enrolment
    enrolment.speakers = {
        n.replace("voice01", 'Zoë "$A$" B'): m for n, m in enrolment.speakers.items()
    }
    identifier.save(renamed := tmp_path / "model")
    paths = [tmp_path / folder / "the meeting.wav" for folder in ("a", "b")]
    for path in paths:
        path.parent.mkdir()
        soundfile.write(path, demo[0], 16000)
    out = tmp_path / "out"
    arguments = [renamed, paths[0], tmp_path / "absent.wav", paths[1], "--textgrid", out]
    assert timeline(*arguments, "--picture", out) == 1
    (tmp_path / "all.rttm").write_text(capsys.readouterr().out, "utf-8")
    turns, read = identifier.timeline(paths[0]), load_rttm(tmp_path / "all.rttm")
    assert sorted(read) == ["a_the_meeting", "b_the_meeting"]
    seconds = {name.replace(" ", "_"): own for name, own in talk_time(turns).items()}
    assert dict(read["b_the_meeting"].chart()) == pytest.approx(seconds)
    grid = textgrid.openTextgrid(out / "a_the_meeting.TextGrid", includeEmptyIntervals=False)
    assert sorted(tuple(entry) for tier in grid.tiers for entry in tier.entries) == turns
    assert imread(out / "a_the_meeting.png").std() > 0.05

    (out / "a_the_meeting.TextGrid").write_text("corrected by hand")
    assert timeline(*arguments) == 1
    assert "--force" in capsys.readouterr().err
    assert (out / "a_the_meeting.TextGrid").read_text() == "corrected by hand"


def test_a_picture_stays_a_page_with_any_number_of_speakers(tmp_path):
    for count in (0, 500):
        turns = Timeline([Turn(n, n + 1, f"s{n}") for n in range(count)], count)
        write_picture(turns, tmp_path / "picture.png", "title")
        assert 200 < len(imread(tmp_path / "picture.png")) < 3000


@given(st.integers(0, 10**6), st.integers(1, 6), st.integers(1, 3))
def test_the_best_path_is_the_best_of_all_paths(seed, steps, count):
    rng = np.random.default_rng(seed)
    fits, costs = rng.normal(size=(steps, count)), rng.uniform(0, 2, steps - 1)

    def worth(path):
        return fits[range(steps), path].sum() - costs[np.diff(path) != 0].sum()

    best = max(map(worth, itertools.product(range(count), repeat=steps)))
    assert worth(voices.best_path(fits, costs)) == pytest.approx(best)


@given(st.integers(0, 10**6), st.integers(1, 9))
def test_the_first_clusters_are_scipys(seed, count):
    vectors = np.random.default_rng(seed).normal(size=(30, 5))
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    ours = voices._agglomerate(vectors @ vectors.T, count)
    theirs = fcluster(linkage(vectors, "ward"), count, "maxclust")
    assert np.array_equal(ours[:, None] == ours, theirs[:, None] == theirs)


def test_a_model_of_one_speaker_follows_that_speaker(model):
    identifier = Identifier.load(model)
    identifier.remove(identifier.speakers[1:])
    found = identifier.timeline(np.r_[all_new_speech(1), all_new_speech(2)])
    assert [turn.speaker for turn in found] == ["voice01", "unknown"]
