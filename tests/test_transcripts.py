import os
import subprocess
import sys
from contextlib import suppress

import pytest
import soundfile
from helpers import needs_espeak
from hypothesis import given
from hypothesis import strategies as st
from praatio import textgrid

from idiophone.corpus.reader import read_corpus
from idiophone.corpus.recording import Recording
from idiophone.support.errors import InputError
from idiophone.transcripts.label_files import LabelFiles, read_mlf
from idiophone.transcripts.lexicon import pronounce_all, read_lexicon, tokens

TEXTGRID = (
    'File type = "ooTextFile"\nObject class = "TextGrid"\n\n0\n0.5\n<exists>\n1\n"IntervalTier"\n"phones"\n'
    '0\n0.5\n3\n0\n0.1\n""\n0.1\n0.25\n"AH0"\n0.25\n0.5\n"B"\n'
)
LABELS = {
    "a.TextGrid": TEXTGRID,
    "all.ctm": "a 1 0 0.1 SIL\na 1 0.10 0.15 AH0_B\na 1 0.25 0.25 B_E 0.9\n",
    "a.lab": "0 1000000 sil\n1000000 2500000 sil-AH+B\n2500000 5000000 x^AH-B+sil=x@1_2/A:0\n",
    "all.mlf": '#!MLF!#\n"*/a.lab"\n1000000 2500000 AH -3.2 WORD\n2500000 5000000 B\n.\n',
    "A.lab": "separator ;\nnfields 1\n#\n0.100 125 pau\n0.250 125 AH\n0.500 26 B ;\n",
    "a.rec": "0.100 100 #\n0.250 100 AH\n0.500 100 B\n",
    "A.PHN": "0 800 h#\n800 2000 AH\n2000 4000 B\n",
}


def test_case_punctuation_and_marks_do_not_matter():
    assert tokens("<s> “Well,” [noise] DON\u2019T X-ray... it(2) </s>") == [
        "well",
        "don't",
        "x-ray",
        "it",
    ]


@pytest.mark.parametrize(
    "text",
    [
        ";;; CMU\nREAD  R IY1 D\nREAD(2)  R EH1 D\n",
        "READ [READ] R IY D sp\nREAD [] R EH D sp\n</s> [] sil\n",
        "read 1.0 R IY D\r\nread 0.4 R EH D\r\n!SIL 1.0 SIL\r\n",
        "Read;R IY D\n;\nRead;R EH D\n",
    ],
)
def test_lexicon_styles(tmp_path, text):
    (tmp_path / "l").write_text(text)
    assert read_lexicon(tmp_path / "l") == {"read": [["R", "IY", "D"], ["R", "EH", "D"]]}


def test_english_needs_no_lexicon_and_missing_words_are_counted():
    lexicon, missing = pronounce_all(["The cat-boat sat, zzxq zzxq."])
    assert (lexicon["boat"], missing) == ([["B", "OW", "T"]], {"zzxq": 2})
    with pytest.raises(InputError, match="Name the right `language`"):
        pronounce_all(["příliš žluťoučký kůň"])


@needs_espeak
def test_espeak_pronounces_czech():
    assert pronounce_all(["Pes!"], language="cs")[0] == {"pes": [["p", "e", "s"]]}


@needs_espeak
@pytest.mark.parametrize(
    ("language", "word", "phones"),
    [
        ("fr-fr", "bon", "b O~"),
        ("en-GB", "car", "k A@"),
        ("en_US", "car", "k A@"),
        ("de-AT", "tag", "t A: k"),
        ("zh", "你", "n i214"),
    ],
)
def test_espeak_knows_languages_by_their_codes(language, word, phones):
    assert pronounce_all([word], language=language)[0] == {word: [phones.split()]}
    with pytest.raises(InputError, match="no language 'xx-fr'"):
        pronounce_all([word], language="xx-fr")


def test_the_path_of_espeaks_library_can_be_given(tmp_path):
    code = "from idiophone.transcripts.espeak import pronounce; pronounce('a', 'cs')"
    env = os.environ | {"IDIOPHONE_ESPEAK_LIBRARY": str(tmp_path / "mine.so")}
    done = subprocess.run([sys.executable, "-c", code], env=env, capture_output=True, text=True)
    assert f"InputError: espeak-ng cannot be loaded ({tmp_path}/mine.so" in done.stderr


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize("name", LABELS)
def test_every_format_gives_the_same_phonemes(tmp_path, name, encoding):
    (tmp_path / name).write_text(LABELS[name].rstrip(), encoding=encoding, newline="\r\n")
    soundfile.write(tmp_path / "a.wav", [0.0], 8000)
    recording = Recording("", str(tmp_path / "a.wav"), "x", utterance="u")
    assert LabelFiles(tmp_path, [recording]).labels(recording) == [
        ("AH", 0.1, 0.25),
        ("B", 0.25, 0.5),
    ]


def labels_in(path, name):
    """What a file of labels gives for the audio file of this name."""
    recording = Recording("", f"/audio/{name}.wav", "x")
    return LabelFiles(path, [recording]).labels(recording)


@pytest.mark.parametrize("style", ["long_textgrid", "short_textgrid"])
def test_a_textgrid_that_is_cut_off_anywhere_is_never_read_in_part(tmp_path, style):
    grid, path = textgrid.Textgrid(), tmp_path / "a.TextGrid"
    labels = [("AH", 0.1, 0.25), ("B", 0.25, 0.5), ("D", 0.5, 0.75)]
    grid.addTier(textgrid.IntervalTier("phones", [(a, b, name) for name, a, b in labels], 0, 1))
    grid.save(str(path), style, includeBlankSpaces=True)
    assert labels_in(path, "a") == labels
    whole = path.read_text()
    for size in range(len(whole)):
        path.write_text(whole[:size])
        with suppress(InputError):
            assert labels_in(path, "a") == labels


def test_a_shared_file_name_never_borrows_another_speakers_labels(tmp_path):
    (tmp_path / "x").mkdir()
    (tmp_path / "x/a.lab").write_text(LABELS["a.lab"])
    x, y = (Recording("", f"/audio/{speaker}/a.wav", speaker, utterance="a") for speaker in "xy")
    files = LabelFiles(tmp_path, [x, y])
    assert (len(files.labels(x)), files.labels(y)) == (2, None)


def test_other_tools_label_files(data):
    assert labels_in(data / "formats/praatio/mary.TextGrid", "mary")[0][0] == "m"
    assert labels_in(data / "formats/lhotse/supervision.ctm", "recording-1")[0][:2] == (
        "transcript",
        0.1,
    )
    with pytest.raises(InputError, match="line 3: has no times"):
        read_mlf(data / "formats/htk-voxforge/phones0.mlf")
    for folder, first in (("hts-lab/arctic_a0009_phone", "hh"), ("timit-style/test", "sh")):
        recording = Recording(
            "", str(data / "formats/hts-lab/arctic_a0009.wav"), "x", utterance=folder.split("/")[1]
        )
        assert (
            LabelFiles((data / "formats" / folder).parent, [recording]).labels(recording)[0][0]
            == first
        )


SAMPLES = LABELS | {
    "lexicon": "READ [READ] 0.5 R IY1 D # note\nA(2) 1 EY\n",
    "table": 'path,speaker,channel,start,end\n"a.wav",x,1,0.5,2\nb.wav,y,A,1,3\n',
    "wav.scp": "a sph2pipe -f wav -c 1 'a.sph' |\nb b.wav\n",
}
edits = st.lists(
    st.tuples(
        st.integers(0, 200),
        st.integers(0, 8),
        st.text("\"'\n\t ,;.-+|#<[]~²1e\0\x85é/", max_size=4),
    ),
    max_size=5,
)


@given(st.sampled_from(list(SAMPLES)), edits)
def test_damaged_files_are_read_or_refused_but_never_crash(tmp_path_factory, name, changes):
    folder, text = tmp_path_factory.mktemp("fuzz"), SAMPLES[name]
    for place, removed, added in changes:
        place %= len(text) + 1
        text = text[:place] + added + text[place + removed :]
    (folder / name).write_text(text, encoding="utf-8")
    (folder / "utt2spk").write_text("a x\nb y\n")
    soundfile.write(folder / "a.wav", [0.0], 8000)
    recording = Recording("", str(folder / "a.wav"), "x")
    with suppress(InputError):
        if name in LABELS:
            assert all(
                start <= end
                for _, start, end in LabelFiles(folder, [recording]).labels(recording) or []
            )
        elif name == "lexicon":
            assert all(all(variants) for variants in read_lexicon(folder / name).values())
        else:
            assert all(
                r.speaker
                for r in read_corpus(folder / name if name == "table" else folder).recordings
            )
