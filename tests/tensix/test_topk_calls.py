"""The calls of topk.h. How their ties fall is compared with ttsim by tests/outside's recordings."""

import numpy as np
import pytest

import tilewright
from selections import after_calls, scores

X = scores((64, 32))


def in_runs(x, length, first_rises):
    runs = np.sort(x.reshape(-1, length, 32), axis=1)
    runs[int(first_rises) :: 2] = runs[int(first_rises) :: 2, ::-1]
    return runs.reshape(64, 32)


@pytest.mark.parametrize("wide", [False, True])
def test_runs_are_sorted_merged_and_rebuilt(wide):
    sorts = [(0, 1), (0, 2), (1, 3), (0, 4), (1, 5)]
    calls = [f"topk_local_sort(0, {rises}, {phase})" for rises, phase in sorts]
    calls += ["topk_local_sort(0, 0, 4); topk_merge(0, 0, 32); topk_rebuild(0, 0, 0, 32, 5, 1)"]
    values, indices = after_calls(calls, X, wide)
    for got, (rises, phase) in zip(values, sorts, strict=False):
        np.testing.assert_array_equal(got, in_runs(X, 2 << phase, rises))
    ordered = np.sort(X, axis=0)
    np.testing.assert_array_equal(values[-1], [*ordered[:31:-1], *ordered[:32]])
    for got, places in zip(values, indices, strict=True):
        np.testing.assert_array_equal(got, np.take_along_axis(X, places, 0))
        assert (np.sort(places, axis=0) == np.arange(64)[:, None]).all()


def test_a_stable_sort_takes_longer():
    cycles = []
    for options in ("false", "true, DST_ACCUM_MODE, false, false, TopkTieOrder::Descending"):
        _, indices = after_calls([f"topk_local_sort<{options}>(0, 0, 5)"], X, False)
        cycles.append(tilewright.last_run().cycles)
    np.testing.assert_array_equal(indices[0], np.argsort(-X, axis=0, stable=True))
    # 21 steps of 32 swaps, each with 6 more cycles, and without the 16 exchanges of phase 2.
    assert cycles[1] - cycles[0] == 21 * 32 * 6 - 16 * 2


@pytest.mark.parametrize(
    ("call", "phrase"),
    [
        ("negative_tile_init(); topk_merge(0, 0, 32)", "needs topk_tile_init"),
        ("topk_local_sort<false, true, true>(0, 0, 5)", "disagree on fused keys"),
        ("topk_local_sort(1, 0, 5)", "cannot take 1 as its idst"),
        ("topk_merge(0, 0, 24)", "cannot take 24 as its k"),
        ("topk_local_sort(0, 0, 5, 3)", "nothing has recorded"),
    ],
)
def test_what_would_go_wrong_on_the_chip(call, phrase):
    with pytest.raises(tilewright.Error, match=phrase):
        after_calls([call], X, True)
