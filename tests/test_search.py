"""Every Viterbi search against the enumeration of all paths."""

from itertools import combinations, pairwise, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from idiophone.models.alignment import Graph, align
from idiophone.models.phone_loop import log_transitions, phone_loop
from idiophone.models.trigram_search import open_states, search

seeds = st.integers(0, 10**6)


def case(seed, frames, phones):
    rng = np.random.default_rng(seed)
    emissions = rng.normal(-5, 3, (frames, 3 * phones)).astype(np.float32)
    return emissions, *log_transitions(rng.uniform(0.1, 0.9, 3 * phones))


def best_timing(emissions, stay, leave, phones):
    states, frames = [3 * phone + i for phone in phones for i in range(3)], len(emissions)
    return max(
        (
            sum(
                emissions[a:b, s].sum() + (b - a - 1) * stay[s] + leave[s]
                for s, (a, b) in zip(states, pairwise((0, *cuts, frames)), strict=True)
            )
            for cuts in combinations(range(1, frames), len(states) - 1)
        ),
        default=-np.inf,
    )


def all_strings(frames, phones):
    return [
        string for n in range(1, frames // 3 + 1) for string in product(range(phones), repeat=n)
    ]


def run_search(acoustics, tables, beam=1e9):
    phones, speakers = tables.shape[2:]
    room = np.full((2, phones, phones + 1, 3, speakers), 7.0, np.float32)
    return search(*acoustics, open_states(*acoustics, -1.0, beam), tables.astype(np.float32), room)


@given(seeds, st.integers(3, 10), st.integers(1, 3), st.sampled_from([0, -2]))
def test_phone_loop_equals_brute_force(seed, frames, phones, entry):
    acoustics = case(seed, frames, phones)
    scores = {s: best_timing(*acoustics, s) + entry * len(s) for s in all_strings(frames, phones)}
    path, score = phone_loop(*acoustics, np.float32(entry))
    assert score == pytest.approx(max(scores.values()), abs=1e-3)
    assert scores[tuple(path[:, 0])] == pytest.approx(score, abs=1e-3)
    assert [0, *path[:, 2]] == [*path[:, 1], frames]


@given(seeds, st.integers(3, 12), st.integers(1, 2))
def test_trigram_search_equals_brute_force(seed, frames, phones):
    acoustics = case(seed, frames, phones)
    tables = np.random.default_rng(seed).normal(0, 4, (phones + 1, phones + 1, phones, 3))

    def joint(string):
        padded = (phones, phones, *string)
        return best_timing(*acoustics, string) + sum(
            tables[padded[i : i + 3]] for i in range(len(string))
        )

    np.testing.assert_allclose(
        run_search(acoustics, tables),
        np.max([*map(joint, all_strings(frames, phones))], 0),
        atol=1e-3,
    )


@given(seeds, st.integers(3, 400), st.sampled_from([0.0, 3.0, 1e9]))
def test_a_uniform_trigram_gives_the_plain_phone_loop_at_any_beam(seed, frames, beam):
    acoustics = case(seed, frames, 7)
    plain = phone_loop(*acoustics, np.float32(-1))[1]
    np.testing.assert_allclose(
        run_search(acoustics, np.full((8, 8, 7, 2), -1.0), beam), plain, rtol=1e-5
    )


@given(seeds, st.integers(1, 11))
def test_forced_alignment_equals_brute_force(seed, frames):
    slots = [[[0], []], [[1, 2], [2]], [[0], []], [[1]]]
    acoustics = case(seed, frames, 3)
    best = max(
        best_timing(*acoustics, [p for own in choice for p in own]) for choice in product(*slots)
    )
    path = align(*acoustics, Graph.build(slots))
    assert (path.score if path else -np.inf) == pytest.approx(best, abs=1e-3)


def test_a_long_alignment_recovers_known_states():
    rng = np.random.default_rng(0)
    phones = rng.integers(5, size=1500)
    states = np.repeat((3 * phones[:, None] + np.arange(3)).ravel(), rng.integers(1, 5, 4500))
    emissions = np.where(np.arange(15) == states[:, None], 0, -8).astype(np.float32)
    path = align(emissions, *log_transitions(np.full(15, 0.5)), Graph.build([[phones.tolist()]]))
    np.testing.assert_array_equal(path.states, states)
