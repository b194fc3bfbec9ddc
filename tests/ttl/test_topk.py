"""`ttl.math.topk`, against NumPy's stable sort."""

import numpy as np
import pytest

import ttl
import ttnn
from harness import evaluate, fails_at, integers
from selections import scores, topk_of


@pytest.mark.parametrize(
    ("tiles", "k", "largest", "wide"),
    [
        ((2, 6), 8, True, None),
        ((1, 2), 32, False, None),
        ((2, 4), 64, False, None),
        ((1, 2), 50, True, None),
        ((1, 16), 32, False, False),
        ((1, 6), 64, True, False),
    ],
    ids=str,
)
def test_a_stable_topk(tiles, k, largest, wide):
    x = scores((32 * tiles[0], 32 * tiles[1]))
    values, columns = topk_of(
        x, k, settings={"fp32_dest_acc_en": wide}, largest=largest, stable=True
    )
    order = np.argsort(-x if largest else x, stable=True)[:, : columns.shape[1]]
    np.testing.assert_array_equal(columns, order)
    np.testing.assert_array_equal(values, np.take_along_axis(x, order, 1))


def test_ties_may_fall_either_way_in_a_computed_block():
    x = scores((32, 128))
    values, columns = topk_of(x, 32, abs, {"fp32_dest_acc_en": False})
    np.testing.assert_array_equal(values, -np.sort(-abs(x))[:, :32])
    np.testing.assert_array_equal(values, np.take_along_axis(abs(x), columns, 1))
    assert all(len(set(row)) == 32 for row in columns)


def test_what_is_refused():
    def run(function, tiles=2, dtype=ttnn.bfloat16):
        x = abs(integers((1, tiles)))
        evaluate(function, x, x, shape=(1, 1), dtype=[dtype, ttnn.uint16, dtype])

    with fails_at("k", "k from 1 to 64", kind=ValueError):
        run(lambda x, i: ttl.math.topk(x, 65, indices=i)[0])  # k
    with fails_at("odd", "an even number of tiles", kind=ValueError):
        run(lambda x, i: ttl.math.topk(x, 4, indices=i)[0], 3)  # odd
    with fails_at("type", "values of bfloat16", "float32", kind=ValueError):
        run(lambda x, i: ttl.math.topk(x, 4, indices=i)[0], dtype=ttnn.float32)  # type
