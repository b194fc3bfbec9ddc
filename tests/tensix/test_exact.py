"""`--exact`: only the tensors round."""

import operator

import numpy as np
import pytest
from engines import compute_on
from numpy.testing import assert_allclose, assert_array_equal

import tilewright
import ttl
import ttnn
from harness import bf16, data, download, evaluate, run_kernel, upload


@pytest.fixture(autouse=True)
def exact(monkeypatch):
    monkeypatch.setenv("TILEWRIGHT_NUMERICS", "exact")


def constant(value):
    return np.full((32, 32), value, np.float64)


def noise(shape, seed):
    return np.random.default_rng(seed).uniform(-1, 1, shape).astype(np.float32).astype(np.float64)


@pytest.mark.parametrize(
    ("function", "reference"),
    [
        (operator.add, np.add),
        (operator.mul, np.multiply),
        (operator.matmul, np.matmul),
        (lambda a, b: ttl.block.transpose(a) - b, lambda a, b: a.T - b),
    ],
)
def test_operands_keep_all_their_bits_at_any_fidelity(function, reference):
    a, b = noise((64, 64), 0), noise((64, 64), 1)
    got = evaluate(function, a, b, dtype=ttnn.float32, math_fidelity="LoFi")
    # Up to 64 roundings to float32 of sums below 16; TF32 alone would be off by 2**-11.
    assert_allclose(got, reference(a, b), rtol=0, atol=2**-17)


@pytest.mark.parametrize("in_place", [False, True], ids=["carried", "accumulated"])
def test_a_sum_through_bfloat16_buffers_rounds_once_in_the_same_cycles(in_place, monkeypatch):
    def body(feed, out):
        with out.reserve() as result:
            with feed.wait() as x:
                total = x * 1.0
                result.store(x)
            for _ in range(16):
                with feed.wait() as x:
                    if in_place:
                        result += x
                    else:
                        total = ttl.math.abs(total) + x
            if not in_place:
                result.store(total)

    def outcome():
        with tilewright.checks(precision="off"):
            terms = [constant(256)] + [constant(0.25)] * 16
            got = run_kernel(body, [terms], (1, 1), fp32_dest_acc_en=False)
        return got[0, 0, 0], tilewright.last_run().cycles

    value, cycles = outcome()
    monkeypatch.setenv("TILEWRIGHT_NUMERICS", "fast")
    assert (value, outcome()) == (260, (256, cycles))


def test_a_hidden_buffer_does_not_round():
    x = data((1, 2), low=1, high=2)

    def centred(block):
        total = ttl.math.reduce_sum(block, dims=[1])
        return block - ttl.block.broadcast(total * (1 / 64), dims=[1], shape=(1, 2))

    assert_array_equal(evaluate(centred, x), bf16(x - x.mean(1, keepdims=True)))


def test_a_block_float_intermediate_does_not_round():
    # Beside 64, bfloat8_b has steps of 1.
    big = np.tile([64.0, 0.0], (1, 32, 16))
    body = """compute_kernel_hw_startup(0, 1, 24); add_init(0, 1);
        acquire_dst(); add_tiles(0, 1, 0, 0, 0); cb_reserve_back(24, 1); pack_tile(0, 24);
        cb_push_back(24, 1); release_dst(); cb_wait_front(24, 1);
        sub_init(24, 0); SECTION(1, sub_tiles(24, 0, 0, 0, 0))"""
    got = compute_on([big, constant(0.125)[None]], 1, body, ttnn.bfloat8_b)
    assert_array_equal(got[0], constant(0.125))


@pytest.mark.parametrize(("through_tensor", "want"), [(False, 0.5), (True, 0)])
def test_a_pipe_keeps_precision_and_a_tensor_does_not(device, through_tensor, want):
    x, scratch, out = (upload(constant(256), device) for _ in range(3))

    @ttl.operation(grid=(1, 1))
    def there_and_back(x, scratch, out):
        given, sent, received, result = (
            ttl.make_dataflow_buffer_like(x, (1, 1), block_count=1) for _ in range(4)
        )
        net = ttl.PipeNet([ttl.Pipe(src=(0, 0), dst=(0, 0))])

        @ttl.compute()
        def compute():
            with given.wait() as a:
                with sent.reserve() as block:
                    block.store(a + 0.5)
                with received.wait() as b, result.reserve() as block:
                    block.store(b - a)

        @ttl.datamovement()
        def read():
            with given.reserve() as block:
                ttl.copy(x[0, 0], block).wait()
            with sent.wait() as block:
                if through_tensor:
                    ttl.copy(block, scratch[0, 0]).wait()
                    with received.reserve() as other:
                        ttl.copy(scratch[0, 0], other).wait()
                else:
                    net.if_src(lambda pipe: ttl.copy(block, pipe).wait())

        @ttl.datamovement()
        def write():
            if not through_tensor:
                with received.reserve() as block:
                    net.if_dst(lambda pipe: ttl.copy(pipe, block).wait())
            with result.wait() as block:
                ttl.copy(block, out[0, 0]).wait()

    there_and_back(x, scratch, out)
    assert_array_equal(download(out), constant(want))


def test_precision_follows_elements_into_rows_and_back():
    x = np.random.default_rng(0).integers(0, 64, (2, 32, 32)) / 64
    body = """compute_kernel_hw_startup(0, 1, 24); add_init(0, 1); pack_untilize_dest_init<2>(24);
        acquire_dst(); add_block(0, 1, 0, 0, 0, 2); cb_reserve_back(24, 2);
        pack_untilize_dest<2>(24); cb_push_back(24, 2); release_dst(); pack_untilize_uninit(24);
        cb_wait_front(24, 2); cb_reserve_back(24, 2); tilize_init(24, 2, 24);
        tilize_block(24, 2, 24); tilize_uninit(24, 24); cb_push_back(24, 2); cb_pop_front(24, 2);
        cb_wait_front(24, 2); sub_init(24, 1); SECTION(2, sub_block(24, 1, 0, 0, 0, 2))
        cb_pop_front(24, 2);"""
    assert_array_equal(compute_on([x, np.full_like(x, 512)], 2, body, pages=4), x)
