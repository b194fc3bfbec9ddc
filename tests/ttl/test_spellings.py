"""Unified bodies, composition, and the spellings of earlier releases."""

import sys
import types
from pathlib import Path

import numpy as np
import pytest

import tilewright
import ttl
import ttnn
from harness import download, evaluate, fails_at, integers, run_script, upload


@ttl.operation()
def load_row(tensor, row, buffer):
    ttl.copy(tensor[row, 0], buffer.reserve()).wait()


@ttl.operation(grid=(2, 1))
def sum_and_share(a, y):
    feed, total, shared = (ttl.make_dataflow_buffer_like(a, shape=(1, 1)) for _ in range(3))
    net = ttl.PipeNet([ttl.Pipe((0, 0), (slice(0, 2), 0))])
    if net.is_src():
        value = ttl.block.fill(0, shape=(1, 1))
        for row in range(4):
            load_row(a, row, buffer=feed)
            value = value * 2 + feed.wait()
        total.reserve().store(value)
    net.if_src(lambda pipe: ttl.copy(total.wait(), pipe))
    net.if_dst(lambda pipe: ttl.copy(pipe, shared.reserve()))
    ttl.copy(shared.wait(), y[0, ttl.node(dims=1)])


def test_a_unified_body_is_split_into_three_threads(device):
    x = integers((4, 1))
    y = upload(np.zeros((32, 64)), device)
    sum_and_share(upload(x, device), y)
    want = sum(2 ** (3 - row) * x[32 * row :][:32] for row in range(4))
    np.testing.assert_array_equal(download(y), np.tile(want, 2))
    sources = tilewright.last_run().sources
    assert ["pipe_send(" in text for text in sources.values()] == [False, False, True]


def test_a_block_cannot_be_used_by_two_threads(device):
    @ttl.operation(grid=(1, 1))
    def mixed(a):
        buffer = ttl.make_dataflow_buffer_like(a, shape=(1, 1))
        block = buffer.reserve()
        block.store(ttl.block.fill(1, shape=(1, 1)))
        ttl.copy(block, a[0, 0])  # copy

    with fails_at("copy", "'buffer' is used by two threads", "the other use"):
        mixed(upload(integers((1, 1)), device))


def test_a_program_in_the_oldest_spellings(device):
    @ttl.kernel(grid="auto")
    def old(a, y):
        a_cb = ttl.make_circular_buffer_like(a, shape=(1, 1), buffer_factor=2)
        y_cb = ttl.make_circular_buffer_like(y, shape=(1, 1), buffer_factor=1)

        @ttl.compute()
        def compute():
            result = y_cb.reserve()
            for _ in range(2):
                result.store(a_cb.wait(), acc=True)
                a_cb.pop()
            y_cb.push()

        @ttl.datamovement()
        def move():
            with ttl.signpost("move it"):
                for row in range(2):
                    ttl.copy(a[row, ttl.core(dims=1)], a_cb.reserve()).wait()
                    a_cb.push()
                ttl.copy(y_cb.wait(), y[0, ttl.core(dims=1)]).wait()
                y_cb.pop()

        return ttl.Program(compute, move)(a, y)

    x = integers((2, 64))
    y = upload(x[:32], device)
    old(upload(x, device), y)
    np.testing.assert_array_equal(download(y), x[:32] + x[32:])


def sums(x):
    return ttl.math.reduce_sum(x, dims=[1], shape=(2, 1))


@pytest.mark.parametrize(
    "formula",
    [
        lambda x: x - ttl.block.broadcast(2 * sums(x), dims=[1], shape=x.shape),
        lambda x: x - ttl.math.broadcast(ttl.math.reduce_sum(x, 2, dims=[1]), dims=[1]),
        lambda x: x - 2 * ttl.math.broadcast(ttl.reduce_sum(x, [1], (2, 1)), x, dims=[1]),
        lambda x: x + -2 * ttl.math.broadcast(sums(x), [1]),
        lambda x: (
            x - ttl.broadcast(ttl.reduce_sum(x, ttl.math.fill(x, 2), x, dims=[1]), [1], x.shape)
        ),
        lambda x: (
            x - ttl.math.transpose(ttl.block.broadcast(ttl.transpose(sums(x + x)), [0], (3, 2)))
        ),
    ],
)
def test_spellings_agree(formula):
    x = integers((2, 3), 0, 1)
    np.testing.assert_array_equal(evaluate(formula, x), x - 2 * x.sum(axis=1, keepdims=True))


def test_a_program_is_rebuilt_when_an_object_that_it_reads_changes():
    class Settings:
        offset = 1

        @property
        def value(self):
            return self.offset * box.scale

    box, settings = types.SimpleNamespace(scale=2), Settings()

    @ttl.operation(grid=(1, 1))
    def constant(y):
        out = ttl.make_dfb(np.float32, shape=(1, 1))
        out.reserve().store(ttl.block.fill(settings.value, shape=(1, 1)))
        ttl.copy(out.wait(), y[0, 0])

    y = ttnn.zeros((32, 32), ttnn.float32)
    for owner, name, value in [(box, "scale", 2), (box, "scale", 3), (Settings, "offset", 5)]:
        setattr(owner, name, value)
        constant(y)
        assert download(y)[0, 0] == settings.value


def test_a_static_range_is_unrolled_and_any_object_may_lend_its_type(device):
    @ttl.atom(grid=(1, 1), factory_cache={}, factory_cache_key="key")
    def reverse(x, y):
        dfb = ttl.make_dataflow_buffer_like(types.SimpleNamespace(dtype=ttnn.bfloat16), (1, 1))
        for column in ttl.static_range(2, -1, -1):
            ttl.copy(x[0, column], dfb.reserve())
            ttl.copy(dfb.wait(), y[0, 2 - column])

    a = integers((1, 3))
    y = upload(a, device)
    reverse(upload(a, device), y)
    np.testing.assert_array_equal(download(y), np.hstack(np.hsplit(a, 3)[::-1]))
    assert tilewright.last_run().sources["move"].count("cb_reserve_back") == 3


@ttl.operation(grid=(1, 1))
def copy_first_tile(x, y):
    dfb = ttl.make_dataflow_buffer_like(x, shape=(1, 1))
    ttl.copy(x[0, 0], dfb.reserve())
    ttl.copy(dfb.wait(), y[0, 0])


def test_zeros_without_a_type_take_float32_blocks_with_a_warning(device):
    a = np.random.default_rng(0).random((32, 32), np.float32)
    x, y = upload(a, device, ttnn.float32), ttnn.zeros((32, 64), device=device)
    with pytest.warns(tilewright.CheckWarning, match="'y' becomes float32 here"):
        copy_first_tile(x, y)
    np.testing.assert_array_equal(download(y), np.hstack([a, a * 0]))
    with pytest.raises(tilewright.Error, match="a copy does not convert"):
        copy_first_tile(x, ttnn.zeros((32, 64), ttnn.bfloat16, device=device))


def test_float32_promotion_changes_only_types_that_are_left_out(tmp_path):
    (tmp_path / "script.py").write_text(
        "import ttnn\nfor t in (None, ttnn.bfloat16): print(ttnn.zeros((2, 2), t).dtype.name)"
    )
    launcher = Path(sys.executable).with_name("tilewright")
    done = run_script(launcher, "run", "--float32-promotion", tmp_path / "script.py")
    assert done.stdout.split() == ["FLOAT32", "BFLOAT16"], done.stderr


def test_a_row_major_scalar_is_padded_to_one_element(device):
    assert ttnn.zeros((), layout=ttnn.ROW_MAJOR_LAYOUT, device=device).padded_shape == (1,)
