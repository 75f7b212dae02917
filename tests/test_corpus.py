import csv
import hashlib
import io
import tarfile
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import numpy as np
import pytest
import soundfile
import yaml
from helpers import REPOSITORY, demo_audio, demo_rows, read_rows, snakemake
from hypothesis import example, given
from hypothesis import strategies as st

from idiophone.corpus import download
from idiophone.corpus.reader import read_corpus
from idiophone.planning.lists import seconds_per_mic
from idiophone.support.errors import InputError

CLEAN = """path,speaker,session,split,start
a.wav,007,19_198,train,0.5
b c.wav,NA,1,test,1.25
d.wav,José,2,test,0
"""


def summary(path, *fields, **options):
    return [
        tuple(getattr(r, field) for field in fields)
        for r in read_corpus(path, **options).recordings
    ]


def touch(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text("")


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.encode(),
        CLEAN.encode("utf-8-sig"),
        CLEAN.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
        CLEAN.replace(",", ";").replace("0.5", "0,5").replace("1.25", "1,25").encode(),
        (
            "My corpus,,\n\n" + CLEAN.replace("\n", ",,\n,,,\n").replace("speaker", " Speaker ID")
        ).encode(),
        CLEAN.replace("train", "TRAIN").replace("é", "e\u0301").replace(",", " , ").encode(),
    ],
)
def test_a_table_reads_the_same_however_it_is_saved(tmp_path, saved):
    (tmp_path / "t.txt").write_bytes(saved)
    assert summary(tmp_path / "t.txt", "speaker", "session", "split", "start") == [
        ("007", "19_198", "train", 0.5), ("José", "2", "test", 0), ("NA", "1", "test", 1.25),
    ]  # fmt: skip


def test_a_quoted_cell_may_span_lines(tmp_path):
    (tmp_path / "t").write_text('path\ttext\tspeaker\na\t"one\ntwo"\tx\nb\tthree\ty\n')
    assert summary(tmp_path / "t", "speaker", "text") == [("x", "one\ntwo"), ("y", "three")]


def test_an_open_quote_in_a_transcript_swallows_no_rows(tmp_path):
    (tmp_path / "t").write_text(
        'path\tspeaker\ttext\na\tx\t"Well, he\nb\tx\tsaid so"\nc\ty\t"Yes," I said\n'
    )
    assert summary(tmp_path / "t", "text") == [('"Well, he',), ('said so"',), ('"Yes," I said',)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a,b\n1,2", "no header row"),
        ("path,speaker\n", "no recordings"),
        ("path,speaker,sesion\na,x,1", "misspelt `session`"),
        ("path,speaker,speaker\na,x,y", "appears twice"),
        ("path,speaker\na,x\nb,", "row 3: `speaker` is empty"),
        ("path,speaker\na,Doe, J", "row 2: has more cells"),
        ("path,speaker,split\na,x,later", "row 2: `split` is 'later'"),
        ("path,speaker,split\na,x,train\nb,x,", "row 3: `split` is empty"),
        ("path,speaker,session\na,x,1\nb,x,", "row 3: has no session"),
        ("path,speaker,start,end\na,x,3,2", "not after"),
        ("path,speaker,start\na,x,nan", "Write seconds"),
        ("path,speaker,mic\na,x,Any", "reserved"),
        ("path,speaker,utterance\na,x,1\nb,x,1", "is also at"),
        ("path,speaker,split\na,x,train\na,x,test", "other side"),
        ('path,speaker\na,"x\nb,y', "row 2: a quotation mark"),
    ],
)
def test_faults_name_the_row_and_the_cause(tmp_path, text, message):
    (tmp_path / "t.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        read_corpus(tmp_path / "t.csv")


ids = (
    st.text('aZ0 .,;/|"=é中', min_size=1, max_size=6)
    .map(lambda s: " ".join(s.split()))
    .filter(bool)
)


@example([("éé", "éé")], ",")  # valid UTF-8 that a statistical guess gets wrong
@given(st.lists(st.tuples(ids, ids), min_size=1, max_size=6), st.sampled_from(",;\t"))
def test_any_ids_survive_a_spreadsheets_quoting(tmp_path, rows, separator):
    with (tmp_path / "t").open("w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file, delimiter=separator).writerows(
            [("speaker", "session", "path"), *((*r, i) for i, r in enumerate(rows))]
        )
    assert sorted(summary(tmp_path / "t", "speaker", "session")) == sorted(rows)


def test_plain_folders_ignore_stray_files(tmp_path):
    touch(
        tmp_path,
        "a b/1/x.WAV",
        "a b/1/._x.wav",
        "c/y.flac",
        "c/.DS_Store",
        "c/notes.txt",
        "__MACOSX/c/y.flac",
    )
    assert summary(tmp_path, "speaker", "session") == [("a b", "1"), ("c", "")]
    touch(tmp_path, "c/1/2/z.wav")
    with pytest.raises(InputError, match="pattern"):
        read_corpus(tmp_path)


def test_folders_named_train_and_test_are_the_split(tmp_path):
    touch(tmp_path, "train/a/1.wav", "test/a/2.wav")
    assert summary(tmp_path, "speaker", "split") == [("a", "test"), ("a", "train")]


def test_librispeech_timit_and_patterns(tmp_path):
    touch(
        tmp_path,
        "l/dev/19/198/19-198-0001.flac",
        "t/TRAIN/DR1/FCJF0/SA1.WAV",
        "p/x_1/day/far_u_2.wav",
    )
    (tmp_path / "l/dev/19/198/19-198.trans.txt").write_text("19-198-0001 HELLO THERE\n")
    (tmp_path / "l/SPEAKERS.TXT").write_text(";ID |SEX\n19   | F | dev\n")
    (tmp_path / "t/TRAIN/DR1/FCJF0/SA1.TXT").write_text("0 46797 She had.\n")
    assert summary(tmp_path / "l", "speaker", "session", "text", "traits") == [
        ("19", "198", "HELLO THERE", {"gender": "f"})
    ]
    assert summary(tmp_path / "t", "speaker", "split", "text") == [("fcjf0", "", "She had.")]
    pattern = "{speaker}/{session}/{mic}_{utterance}.wav"
    assert summary(tmp_path / "p", "speaker", "mic", "utterance", pattern=pattern) == [
        ("x_1", "far", "u_2")
    ]


def test_kaldi_commands_are_understood_or_refused_and_never_run(tmp_path):
    touch(tmp_path, "audio/a.flac", "audio/b.sph", "data/train/text")
    folder = tmp_path / "data/train"
    (folder / "wav.scp").write_text(
        "b /k/sph2pipe -f wav -p -c 2 audio/b.sph |\na flac -c -d -s audio/a.flac |\n"
    )
    (folder / "segments").write_text("u2 b 1.5 -1\nu1 a 0 2\n")
    (folder / "utt2spk").write_text("u1 x\nu2 y\n")
    assert summary(folder, "path", "channel", "start", "end") == [
        (str(tmp_path / "audio/a.flac"), None, 0, 2), (str(tmp_path / "audio/b.sph"), 1, 1.5, None),
    ]  # fmt: skip
    (folder / "wav.scp").write_text(
        f"a touch {tmp_path}/ran |\nb sox audio/b.sph -t wav - speed 0.9 |\n"
    )
    with pytest.raises(InputError, match=r"(?s)2 faults.*never run"):
        read_corpus(folder)
    assert not (tmp_path / "ran").exists()


@pytest.fixture
def publisher(tmp_path, monkeypatch):
    server = HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path))
    threading.Thread(target=server.serve_forever, daemon=True).start()
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(download, "PUBLISHER", f"http://127.0.0.1:{server.server_port}")

    def publish(name, folder=None):
        with tarfile.open(tmp_path / "dev-clean.tar.gz", "w:gz") as archive:
            archive.add(folder, name) if folder else archive.addfile(
                tarfile.TarInfo(name), io.BytesIO()
            )
        monkeypatch.setitem(
            download.MD5,
            "dev-clean",
            hashlib.md5((tmp_path / "dev-clean.tar.gz").read_bytes()).hexdigest(),
        )

    yield publish
    server.shutdown()


def test_download_is_verified_and_unpacked_safely(tmp_path, publisher, monkeypatch):
    fetch = partial(download.librispeech, "dev-clean", tmp_path / "downloads")
    with pytest.raises(InputError, match="404"):
        fetch()
    publisher("../outside")
    with pytest.raises(InputError, match="unsafe entry"):
        fetch()
    monkeypatch.setitem(download.MD5, "dev-clean", "0")
    with pytest.raises(InputError, match="wrong checksum"):
        fetch()
    assert not list((tmp_path / "downloads").iterdir())
    publisher("LibriSpeech/dev-clean/19/198/19-198-0001.flac")
    assert summary(fetch(), "speaker") == [("19",)]
    (tmp_path / "dev-clean.tar.gz").unlink()
    assert fetch().is_dir()


def test_the_librispeech_config_downloads_and_runs(tmp_path, publisher):
    for number, row in enumerate(demo_rows(3)):
        speaker, chapter = row["speaker"][-1], row["session"][-1]
        (folder := tmp_path / "subset" / speaker / chapter).mkdir(parents=True, exist_ok=True)
        path = folder / f"{speaker}-{chapter}-{number:04}.flac"
        soundfile.write(path, demo_audio(row["path"]), 16000)
    publisher("LibriSpeech/dev-clean", tmp_path / "subset")
    (tmp_path / "Snakefile").write_text(
        "from idiophone.corpus import download\n"
        f"download.PUBLISHER, download.MD5 = {download.PUBLISHER!r}, {download.MD5!r}\n"
        f"include: {str(REPOSITORY / 'Snakefile')!r}\n"
    )
    config = yaml.safe_load((REPOSITORY / "config/librispeech.yaml").read_text())
    target = "results/conditions/gmm/close/dis2/accuracy.tsv"
    output = snakemake(tmp_path / "run", config, "-n", snakefile=tmp_path / "Snakefile", fails=True)
    assert "does not download" in output
    assert not (tmp_path / "run/downloads").exists()
    snakemake(tmp_path / "run", config, target, snakefile=tmp_path / "Snakefile")
    assert {
        (r["speakers_tested"], r["protocol"]) for r in read_rows(tmp_path / "run" / target)
    } == {("3", "cross-session")}


@pytest.mark.parametrize(
    ("suffix", "rate", "channels"),
    [("wav", 8000, 1), ("wav", 48000, 2), ("flac", 44100, 1), ("mp3", 16000, 1), ("ogg", 16000, 2)],
)
def test_the_guessed_length_of_a_corpus_does_not_depend_on_its_format(
    tmp_path, suffix, rate, channels
):
    rng = np.random.default_rng(0)
    for number in range(12):
        (folder := tmp_path / f"speaker{number % 2}").mkdir(exist_ok=True)
        noise = rng.normal(0, 0.1, (rate * (1 + number % 3), channels))
        soundfile.write(folder / f"{number}.{suffix}", noise, rate)
    assert seconds_per_mic(read_corpus(tmp_path).recordings) == pytest.approx(24, rel=0.1)
