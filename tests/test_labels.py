import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st
from praatio import textgrid

from idiophone.corpus.recording import Recording
from idiophone.protocol.trials import Utterance
from idiophone.signal.audio import read_audio
from idiophone.transcripts.export import Labelled, ctm, textgrids
from idiophone.transcripts.faults import transcript_faults
from idiophone.transcripts.label_files import LabelFiles

PHONES = [("AH", 0, 25), ("B", 25, 50), ('i"', 70, 100)]


def write(folder, texts):
    texts = {"phones.ctm": texts} if isinstance(texts, str) else texts
    for name, text in texts.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")


def test_exports_are_named_and_timed_after_their_audio(tmp_path):
    rows = [
        Labelled(Recording("", path, "x", start=start, end=start + 1), 100, [("ab", 0, 50)], PHONES)
        for path, start in [("/c/x/a.wav", 2.5), ("/c/x/a.wav", 0), ("/c/y/a.flac", 0)]
    ]
    assert list(textgrids(rows[:2])) == ["a.TextGrid"]
    texts = textgrids(rows)
    assert list(texts) == ["x/a.TextGrid", "y/a.TextGrid"]
    write(tmp_path, texts)
    grid = textgrid.openTextgrid(str(tmp_path / "x/a.TextGrid"), includeEmptyIntervals=False)
    assert [tuple(e) for e in grid.getTier("words").entries] == [(0, 0.5, "ab"), (2.5, 3, "ab")]
    assert tuple(grid.getTier("phones").entries[-1]) == (3.2, 3.5, 'i"')
    assert ctm(rows).splitlines()[3] == "x/a 1 2.50 0.25 AH"


PATHS = ["/c/a.wav", "/c/a.flac", "/c/c/a.wav", "/c/#1 ž.wav", "/c/#1_ž.wav", "/c/a.b.wav"]
PATHS += ["/c/1/d/e/f/g/a.wav", "/c/2/d/e/f/g/a.wav"]
places = st.tuples(
    st.sampled_from(PATHS[:2]) | st.sampled_from(PATHS),
    st.sampled_from(["x", "Alphonse", "a - b"]),
    st.sampled_from([None, 1, 11]),
    st.sampled_from([0, 0.5, 1, 2, 1234.56789]),
)


@pytest.mark.parametrize("export", [textgrids, ctm])
@given(st.lists(places, min_size=1, max_size=8))
def test_any_export_is_read_back_to_the_same_labels(tmp_path_factory, export, chosen):
    rows = [
        Labelled(
            Recording("", path, speaker, "day", "", f"u{n}", "", channel, start, start + 1),
            100,
            [(f"word{n}", 0, 100)],
            [(f"{name}{'x' * n}", a, b) for name, a, b in PHONES],
        )
        for n, (path, speaker, channel, start) in enumerate(chosen)
    ]
    write(folder := tmp_path_factory.mktemp("export"), export(rows))
    files = LabelFiles(folder, [row.recording for row in rows])
    assert [files.phonemes(row.recording, 100) for row in rows] == [row.phones for row in rows]
    for path in folder.rglob("*.TextGrid"):
        assert textgrid.openTextgrid(str(path), includeEmptyIntervals=True).validate("error")


@pytest.mark.parametrize("export", [textgrids, ctm])
def test_a_side_of_a_call_without_labels_does_not_borrow_the_others(tmp_path, export):
    x, y = (Recording("", "/call.wav", name, channel=n) for n, name in enumerate("xy"))
    write(tmp_path, export([Labelled(x), Labelled(y, 100, [], PHONES)]))
    files = LabelFiles(tmp_path, [x, y])
    assert (files.labels(x), len(files.labels(y))) == ([], 3)


@pytest.mark.parametrize("channels", ["1 3", "A c", "0 2"])
def test_ctm_channels_keep_their_numbers(tmp_path, channels):
    write(tmp_path, {"a.ctm": "".join(f"a {c} 0 1 AH\n" for c in channels.split())})
    sides = [Recording("", "/a.wav", f"x{n}", channel=n) for n in range(4)]
    files = LabelFiles(tmp_path, sides)
    assert [len(files.labels(r)) for r in sides] == [1, 0, 1, 0]


@pytest.fixture
def rows(tmp_path):
    """Two training utterances and a test one, each of a second, with TextGrids."""
    rows = []
    for name, split in zip("abc", ["train", "train", "test"], strict=True):
        soundfile.write(path := tmp_path / f"{name}.wav", np.zeros(16000), 16000)
        rows.append(Recording("", str(path), "x", "s", "near", name, split, text="a cat"))
    write(tmp_path, textgrids([Labelled(r, 100, [], PHONES) for r in rows]))
    return rows


def faults_of(source, file, rows, frames=None):
    lengths = [frames or len(read_audio(r.path)) // 160 for r in rows]
    sides = [
        Utterance(r.key, r.speaker, "", n, [r.mic], r.split)
        for r, n in zip(rows, lengths, strict=True)
    ]
    settings = {"source": source, "files": [str(file)], "language": None}
    return transcript_faults(settings, {r.key: r.text for r in rows}, rows, sides)


@pytest.mark.parametrize(
    ("phones", "reason"),
    [
        ([], "its labels are blank"),
        ([("sil", 0, 100)], "only silence"),
        ([("AH", 0, 300)], "run past the end"),
        ([("AH", 0, 0.1), ("B", 0.1, 0.2)], "another unit"),
    ],
)
def test_labels_that_would_stop_a_run_are_found_side_by_side(tmp_path, rows, phones, reason):
    write(tmp_path, textgrids([Labelled(rows[0], 300, [("a", 0, 9)], phones)]))
    assert faults_of("alignments", tmp_path, rows) == []
    write(tmp_path, textgrids([Labelled(rows[2], 300, [("a", 0, 9)], phones)]))
    (fault,) = faults_of("alignments", tmp_path, rows)
    assert fault.startswith("Most test utterances on near")
    assert reason in fault


def test_each_broken_textgrid_is_named(tmp_path, rows):
    for name in "ab":
        lines = (path := tmp_path / f"{name}.TextGrid").read_text().splitlines()
        path.write_text("\n".join(lines[:-8] + lines[-4:]))
    (tmp_path / "c.TextGrid").unlink()
    a, b, c = faults_of("alignments", tmp_path, rows)
    assert "a.TextGrid is not a whole TextGrid: the tier 'phones' lacks" in a
    assert "b.TextGrid" in b
    assert "no labels have the name" in c
    assert "holds no file that ends in" in faults_of("alignments", rows[0].path, rows)[0]


def test_words_in_place_of_phonemes_are_found(tmp_path, rows):
    write(
        tmp_path, textgrids([Labelled(rows[2], 300, [], [(f"w{n}", n, n + 1) for n in range(300)])])
    )
    assert "300 different labels" in faults_of("alignments", tmp_path, rows, 300)[0]


@pytest.mark.parametrize(
    ("text", "lexicon", "reason"),
    [
        ("a cat", "a AH\ncat K AE T", None),
        ("", "a AH\ncat K AE T", "it has no text"),
        ("a cat " * 9, "a AH\ncat K AE T", "too long for its audio"),
        ("a cat", "dog D AO G", "are not in"),
        ("a cat", "a AH\ncat", "has no phonemes"),
        ("a cat", "a AH\n" + "".join(f"cat p{n}\n" for n in range(300)), "over the limit"),
    ],
    ids=range(6),
)
def test_text_that_would_stop_a_run_is_found(tmp_path, rows, text, lexicon, reason):
    write(tmp_path, {"lexicon": lexicon})
    faults = faults_of("text", tmp_path / "lexicon", [*rows[:2], rows[2]._replace(text=text)])
    assert [reason in fault for fault in faults] == ([True] if reason else [])
