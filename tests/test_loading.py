"""A corpus as clips outside the workflow."""

import numpy as np
import pytest
import soundfile

from idiophone.corpus.reader import read_corpus
from idiophone.protocol import loading
from idiophone.signal.audio import read_audio
from idiophone.speech import Clip
from idiophone.support.parallel import in_parallel


@pytest.mark.parametrize(("room", "decodings"), [(1 << 30, 0), (130_000, 4), (0, 6)])
def test_takes_are_the_files_samples_however_little_room_there_is(
    tmp_path, monkeypatch, room, decodings
):
    rng, decoded = np.random.default_rng(0), []
    for n in range(6):
        (folder := tmp_path / f"speaker{n % 2}").mkdir(exist_ok=True)
        soundfile.write(folder / f"{n}.wav", rng.normal(0, 0.1, rate := 8000 * (n + 2)), rate)
    monkeypatch.setenv("OMP_NUM_THREADS", "3")
    monkeypatch.setattr("idiophone.support.spool.MOST_BYTES", room)
    monkeypatch.setattr(loading, "read_audio", lambda *a: decoded.append(a) or read_audio(*a))
    recordings = read_corpus(tmp_path).recordings
    loaded = loading.load_takes(recordings)
    heard = in_parallel(lambda r: loaded.clip(r, "wideband").samples(), recordings)
    for r, samples in zip(recordings, heard, strict=True):
        np.testing.assert_array_equal(samples, read_audio(r.path))
    assert len(decoded) == decodings
    for band in ("wideband", "narrowband", "wideband"):
        for r in recordings:
            expected = Clip.from_samples(read_audio(r.path), band).frames()
            np.testing.assert_array_equal(loaded.clip(r, band).frames(), expected)
