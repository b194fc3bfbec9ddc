"""Block floats, integers, row-major and sharded tensors, and single elements."""

import numpy as np
import pytest

import ttl
import ttnn
from harness import bf16, data, download, evaluate, fails_at, integers, upload

BLOCK_FLOATS = [(ttnn.bfloat8_b, 7), (ttnn.bfloat4_b, 3)]


def block_float(x, bits, rounding):
    """Sixteen neighbours share the exponent of the largest."""
    groups = x.reshape(-1, 16)
    unit = 2 ** (np.floor(np.log2(abs(groups).max(axis=1, keepdims=True))) - (bits - 1))
    return (np.sign(groups) * np.minimum(rounding(abs(groups) / unit), 2**bits - 1) * unit).reshape(
        x.shape
    )


def packed(x, bits):
    """The packer rounds to 7 bits, and then to the shared exponent."""
    mantissa, exponent = np.frexp(x)
    early = np.ldexp(np.trunc(mantissa * 128 + np.copysign(0.5, x)) / 128, exponent)
    eight = block_float(early, 7, lambda value: np.floor(value + 0.5))
    return eight if bits == 7 else block_float(eight, bits, np.floor)


@pytest.mark.parametrize(("dtype", "bits"), BLOCK_FLOATS)
def test_block_floats(device, dtype, bits):
    x = data((1, 2), 0, -9, 9)
    stored = block_float(x, bits, np.round)
    np.testing.assert_array_equal(download(upload(x, device, dtype)), stored)
    np.testing.assert_array_equal(evaluate(lambda a: -a, x, dtype=[dtype, ttnn.bfloat16]), -stored)
    np.testing.assert_array_equal(
        evaluate(lambda a: a, x, dtype=[ttnn.bfloat16, dtype]), packed(x, bits)
    )
    np.testing.assert_array_equal(evaluate(lambda a: -ttl.typecast(a, dtype), x), -packed(x, bits))


def test_a_matmul_with_block_float_weights():
    a, b = integers((1, 2), 0, 1), integers((2, 2), 1, 1)
    types = [ttnn.bfloat16, ttnn.bfloat4_b, ttnn.bfloat16]
    np.testing.assert_array_equal(evaluate(ttl.matmul, a, b, dtype=types), a @ b)


def test_typecast_rounds_at_once():
    x = data((1, 1)) * (1 + 2**-10)
    got = evaluate(lambda a: ttl.typecast(a, "bf16") * 3, x, dtype=ttnn.float32)
    np.testing.assert_array_equal(got, 3 * bf16(x))


def test_a_float32_fill_makes_a_float32_sum():
    def count(x):
        total = ttl.block.fill(0, shape=(1, 1), dtype=ttnn.float32)
        for _ in range(1000):
            total += x
        return total

    assert evaluate(count, np.ones((32, 32)))[0, 0] == 1000


@pytest.mark.parametrize("name", ["int32", "uint32", "uint16", "uint8"])
def test_integers_are_exact_and_wrap(name):
    limits = np.iinfo(name)
    rng = np.random.default_rng(0)
    a, b = (rng.integers(limits.min, limits.max, (32, 64), dtype=name) for _ in range(2))

    @ttl.operation(grid=(1, 1))
    def operation(a, b, y):
        left, right, out = (ttl.make_dataflow_buffer_like(a, shape=(1, 2)) for _ in range(3))
        ttl.copy(a[0, :], left.reserve())
        ttl.copy(b[0, :], right.reserve())
        p, q = left.wait(), right.wait()
        out.reserve().store(p * q + p - q)
        ttl.copy(out.wait(), y[0, :])

    y = ttnn.from_numpy(0 * a)
    operation(ttnn.from_numpy(a), ttnn.from_numpy(b), y)
    np.testing.assert_array_equal(ttnn.to_numpy(y), a * b + a - b)


def test_float_functions_refuse_integers():
    with fails_at("exp", "'exp' on integers"):
        evaluate(lambda a: ttl.exp(a), integers((1, 1)), dtype=[ttnn.int32, ttnn.float32])  # exp


def test_row_major_blocks(chip):
    @ttl.operation(grid=(2, 1))
    def flip(a, y):
        rows = ttl.make_dataflow_buffer_like(a, shape=(3, 21))
        half = ttl.node(dims=1)
        with rows.reserve() as block:
            ttl.copy(a[half, 1:4, 32:], block).wait()
            ttl.raw_element_write(block, 2, 20, 7.0)
            ttl.copy(block, y[1 - half, :, :]).wait()

    x = bf16(np.random.default_rng(0).normal(size=(2, 5, 53)))
    a, y = (
        ttnn.from_numpy(v, ttnn.bfloat16, layout=ttnn.ROW_MAJOR_LAYOUT)
        for v in (x, np.zeros((2, 3, 21)))
    )
    flip(a, y)
    want = x[::-1, 1:4, 32:].copy()
    want[:, 2, 20] = 7
    np.testing.assert_array_equal(download(y), want)


@pytest.mark.parametrize("orientation", list(ttnn.ShardOrientation))
@pytest.mark.parametrize(
    ("strategy", "shard"), [("HEIGHT", (1, 8)), ("WIDTH", (8, 1)), ("BLOCK", None)]
)
def test_shards_are_reached_from_any_node_and_back_buffers(chip, strategy, shard, orientation):
    row_wise = orientation == ttnn.ShardOrientation.ROW_MAJOR
    shard = shard or ((4, 2) if row_wise else (2, 4))

    @ttl.operation(grid=(4, 2))
    def negate(a, y, gathered):
        own = ttl.make_tensor_backed_dfb(a, shard)
        result = ttl.make_tensor_backed_dfb(y, shard)
        row = ttl.make_dataflow_buffer_like(a, (1, 8))
        own.publish()
        result.reserve().store(-own.wait())
        ttl.copy(a[ttl.node(dims=1), :], row.reserve())
        ttl.copy(row.wait(), gathered[ttl.node(dims=1), :])

    device = ttnn.open_device()
    x = data((8, 8))
    config = ttnn.create_sharded_memory_config(
        x.shape, ttnn.CoreGrid(x=4, y=2), ttnn.ShardStrategy[strategy], orientation
    )
    assert config.shard_spec.shape == (32 * shard[0], 32 * shard[1])
    a, y = (upload(x, device, memory_config=config) for _ in range(2))
    gathered = upload(0 * x, device)
    negate(a, y, gathered)
    np.testing.assert_array_equal(download(y), -x)
    np.testing.assert_array_equal(download(gathered), x)


def test_elements_steer_control_flow_and_addresses(device, dtype):
    @ttl.operation(grid=(1, 1))
    def pick(scores, table, y):
        seen = ttl.make_dataflow_buffer_like(scores, shape=(2, 2))
        chosen = ttl.make_dataflow_buffer_like(table, shape=(1, 1))

        @ttl.datamovement()
        def move():
            with seen.reserve() as block, chosen.reserve() as result:
                ttl.copy(scores[:, :], block).wait()
                best, where = float("-inf"), 0
                for row in range(64):
                    value = ttl.raw_element_read(block, row, 49)
                    if value > best:
                        best, where = value, row
                ttl.copy(table[ttl.read_index(block, where, 0), 0], result).wait()
                ttl.raw_element_write(result, 17, 18, best)
                ttl.copy(result, y[0, 0]).wait()

    scores, table = data((2, 2), 0, -9, -1), data((5, 1), 1)
    scores[:, 0] = bf16(np.arange(64) % 5 + 0.75)
    scores[3, 49] = np.nan
    y = upload(table[:32], device, dtype)
    pick(upload(scores, device, dtype), upload(table, device, dtype), y)
    row = np.nanargmax(scores[:, 49])
    want = table[32 * (row % 5) :][:32].copy()
    want[17, 18] = scores[row, 49]
    np.testing.assert_array_equal(download(y), want)
