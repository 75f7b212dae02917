"""Work on several cores, and the caches that threads share."""

import subprocess
import sys
import threading
from collections import Counter

import numpy as np
import pytest
import scipy.linalg  # noqa: F401 (it brings a second BLAS)
from threadpoolctl import threadpool_info, threadpool_limits

from idiophone.signal.frontend import static_frames
from idiophone.signal.layout import is_live
from idiophone.signal.silence import live_frames
from idiophone.speech import Clip, Recent
from idiophone.support.parallel import in_parallel


@pytest.fixture(params=["1", "4"])
def threads(request, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", request.param)


def test_answers_keep_their_order_and_work_may_nest(threads):
    found = in_parallel(lambda n: sum(in_parallel(abs, range(n))), range(50))
    assert list(found) == [n * (n - 1) // 2 for n in range(50)]


def test_each_worker_has_one_blas_thread(threads):
    def counts(_):
        return {own["num_threads"] for own in threadpool_info() if own["user_api"] == "blas"}

    with threadpool_limits(2):
        assert list(in_parallel(counts, range(2))) == [{1}, {1}]


def test_threads_that_want_one_array_load_it_once(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "4")
    loads, together = Counter(), threading.Barrier(4, timeout=60)
    recent = Recent(lambda n: loads.update([n]) or np.sort(np.full(100_000, n)))

    def ask(n):
        together.wait()
        return recent(n // 4)[0]

    assert list(in_parallel(ask, range(40))) == [n // 4 for n in range(40)]
    assert loads == Counter(range(10))


def test_a_thread_keeps_its_last_two_arrays_however_large(threads):
    loads = Counter()
    recent = Recent(lambda *key: loads.update([key]) or np.zeros(100), most_bytes=10)
    list(in_parallel(lambda n: [recent(n, turn % 2) for turn in range(200)], range(8)))
    assert set(loads.values()) == {1}
    assert not recent.kept


def test_a_failed_load_is_tried_again():
    answers = iter([None, np.ones(1)])
    recent = Recent(lambda _: next(answers).copy())
    with pytest.raises(AttributeError):
        recent("key")
    assert recent("key") == 1


@pytest.mark.parametrize("seed", range(20))
def test_digital_silence_is_where_a_plain_search_finds_it(seed):
    rng = np.random.default_rng(seed)
    samples = rng.integers(-2, 3, rng.integers(0, 4000)).astype(np.float32)
    for start in (0, len(samples) - 170, *rng.integers(4000, size=2)):
        samples[start : start + rng.integers(250)] = rng.integers(2)
    flat = [n for n in range(len(samples) // 80) if np.ptp(samples[n * 80 : n * 80 + 80]) == 0]
    # A window reaches 120 samples to either side of its frame.
    expected = [
        not any(n * 80 < 160 * t + 280 and n * 80 + 80 > 160 * t - 120 for n in flat)
        for t in range(len(samples) // 160)
    ]
    assert live_frames(samples).tolist() == is_live(static_frames(samples)).tolist() == expected
    clip = Clip.from_samples(samples)
    assert len(clip.samples()) == 160 * len(clip.frames()) == 160 * sum(expected)


def test_a_clips_samples_need_no_slow_library():
    code = (
        "import sys, numpy; from idiophone.speech import Clip;"
        "Clip.from_samples(numpy.arange(999)).samples(); print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"numba", "scipy", "librosa"} & {*loaded}
