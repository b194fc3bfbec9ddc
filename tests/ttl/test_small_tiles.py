"""TT-Lang on tiles that are not 32 x 32. Whole numbers make every result exact."""

import runpy

import numpy as np
import pytest
from small_tiles import SMALL, evaluate_all, in_tiles, name_of, run_on_blocks, whole_numbers

import tilewright
import ttl
import ttnn
from harness import download, fails_at
from tilewright._overrides import overrides

FULL, TALL, WIDE = (32, 32), (32, 16), (16, 32)


def evaluate(function, operands, shape, tile, dtype=ttnn.bfloat16, **settings):
    return evaluate_all([function], operands, [(shape, tile)], dtype, **settings)[0]


@ttl.operation(grid=(1, 1))
def exchange_halves(x, y):
    ring = ttl.make_dataflow_buffer_like(x, (1, 3))
    for row in range(2):
        ttl.copy(x[row, :], ring.reserve()).wait()
        ttl.copy(ring.wait(), y[1 - row, :]).wait()


@pytest.mark.parametrize("kind", [ttnn.bfloat16, ttnn.uint8, ttnn.bfloat4_b], ids=str)
@pytest.mark.parametrize("tile", [(1, 16), (4, 32), TALL], ids=name_of)
def test_copies_count_in_the_tensors_tiles(monkeypatch, tile, kind):
    monkeypatch.setenv("TILEWRIGHT_CHIP", "blackhole")  # It aligns DRAM's pages to 64 bytes.
    values, device = np.abs(whole_numbers(tile)), ttnn.open_device()
    x, y = (in_tiles(each, tile, device, kind) for each in (values, 0 * values))
    exchange_halves(x, y)
    np.testing.assert_array_equal(download(y), np.roll(values, tile[0], axis=0))


@pytest.mark.parametrize("tile", SMALL, ids=name_of)
def test_arithmetic_and_reductions(tile):
    a, b = whole_numbers(tile, bound=2), whole_numbers(tile, seed=1, bound=2)
    functions = [
        lambda p, q: ttl.math.max(p * q, 1 - p),
        lambda p, q: ttl.math.reduce_sum(p, dims=[1]),
        lambda p, q: ttl.math.reduce_max(q - 3, dims=[0]),
    ]
    results = [(shape, tile) for shape in ((2, 3), (2, 1), (1, 3))]
    got = evaluate_all(functions, [(a, tile), (b, tile)], results)
    np.testing.assert_array_equal(got[0], np.maximum(a * b, 1 - a))
    np.testing.assert_array_equal(got[1][:, 0], a.sum(axis=1))
    np.testing.assert_array_equal(got[2][0], b.max(axis=0) - 3)


@pytest.mark.parametrize("tile", [(1, 32), (8, 32), (16, 16)], ids=name_of)
def test_broadcasts(tile, dtype):
    a, row = whole_numbers(tile), whole_numbers(tile, (1, 3), seed=1)

    def centred(p, r):
        largest = ttl.block.broadcast(ttl.math.reduce_max(p, dims=[1]), [1], p.shape)
        return p - largest + ttl.block.broadcast(r, [0], p.shape)

    got = evaluate(centred, [(a, tile), (row, tile)], (2, 3), tile, [dtype, ttnn.bfloat16, dtype])
    np.testing.assert_array_equal(got, a - a.max(axis=1, keepdims=True) + row[0])


@pytest.mark.parametrize("numerics", ["chip", "fast", "exact"])
@pytest.mark.parametrize(
    ("left", "right", "turned"),
    [
        ((1, 32), FULL, False),
        ((8, 32), FULL, True),
        (WIDE, TALL, False),
        (WIDE, WIDE, True),
        (FULL, TALL, False),
        (TALL, WIDE, False),
    ],
    ids=str,
)
def test_a_product_has_the_left_height_and_the_right_width(
    monkeypatch, left, right, turned, numerics
):
    monkeypatch.setenv("TILEWRIGHT_NUMERICS", numerics)
    a = whole_numbers(left, (2, 3), bound=2)
    b = whole_numbers(right, (2, 3) if turned else (3, 2), seed=1, bound=2)
    tile = left[0], right[0 if turned else 1]
    got = evaluate(
        lambda p, q: ttl.math.matmul(p, q, transpose_rhs=turned),
        [(a, left), (b, right)],
        (2, 2),
        tile,
    )
    np.testing.assert_array_equal(got, a @ (b.T if turned else b))


def test_one_kernel_goes_from_size_to_size():
    tiles = [(8, 32), FULL, TALL, WIDE]
    arrays = [whole_numbers(tile, (1, 2), seed) for seed, tile in enumerate(tiles)]
    functions = [lambda *blocks, i=i: -blocks[i] for i in range(4)]
    got = evaluate_all(
        functions, list(zip(arrays, tiles, strict=True)), [((1, 2), t) for t in tiles]
    )
    for result, array in zip(got, arrays, strict=True):
        np.testing.assert_array_equal(result, -array)


def test_a_square_tile_is_transposed():
    a = whole_numbers((16, 16))
    np.testing.assert_array_equal(
        evaluate(ttl.block.transpose, [(a, (16, 16))], (3, 2), (16, 16)), a.T
    )


@pytest.mark.parametrize("tile", [(2, 32), TALL], ids=name_of)
def test_constants_sums_and_spills_take_the_size_of_what_they_meet(tile):
    def total(p):
        sums = ttl.block.fill(1, p.shape)
        for _ in range(3):
            sums = sums + p
        terms = [p + n for n in range(9)]  # More than DST holds, since each is used twice.
        return (
            sums
            + (sum(terms) - sum(terms[::-1]))
            + ttl.block.fill(2, p.shape, dtype=p.dtype, tile=p.tile)
        )

    a = whole_numbers(tile, (1, 2))
    np.testing.assert_array_equal(
        evaluate(total, [(a, tile)], (1, 2), tile, ttnn.float32), 3 * a + 3
    )


@pytest.mark.parametrize("tile", [WIDE, (2, 32)], ids=name_of)
def test_the_top_rows_are_stored_and_accumulated(tile, dtype):
    def body(p, q, plain, summed):
        with plain.reserve() as block:
            block.store_rows(p * q)
            block.store(block + 1)
        with summed.reserve() as block:
            block.store_rows(p)
            for _ in range(3):
                block.accumulate_rows(q)

    a, b = (whole_numbers(FULL, (1, 1), seed) for seed in range(2))
    got = run_on_blocks(body, [(a, FULL), (b, FULL)], [((1, 1), tile)] * 2, dtype)
    np.testing.assert_array_equal(got[0], (a * b + 1)[: tile[0]])
    np.testing.assert_array_equal(got[1], (a + 3 * b)[: tile[0]])


@pytest.mark.parametrize("tile", [(4, 32), TALL, (1, 16)], ids=name_of)
def test_single_elements_and_prints(monkeypatch, capsys, device, tile):
    monkeypatch.setenv("TT_METAL_DPRINT_CORES", "0,0")
    rows, columns = 2 * tile[0] - 1, 2 * tile[1] + 3

    @ttl.operation(grid=(1, 1))
    def operation(x):
        ring = ttl.make_dataflow_buffer_like(x, (2, 3))

        @ttl.datamovement()
        def read():
            with ring.reserve() as block:
                ttl.copy(x[:, :], block).wait()
                ttl.raw_element_write(block, 0, 1, ttl.raw_element_read(block, rows, columns))
                print(block)

        @ttl.datamovement()
        def write():
            with ring.wait() as block:
                ttl.copy(block, x[:, :]).wait()

    values = whole_numbers(tile, bound=100)
    x = in_tiles(values, tile, device)
    operation(x)
    values[0, 1] = values[rows, columns]
    np.testing.assert_array_equal(download(x), values)
    lines = [line.partition(" : ")[2].split() for line in capsys.readouterr().out.splitlines()]
    printed = np.array([line for line in lines if line], float).reshape(2, 3, *tile)
    np.testing.assert_array_equal(printed.swapaxes(1, 2).reshape(values.shape), values)


def test_a_launcher_keeps_the_tiles(monkeypatch, tmp_path, device):
    monkeypatch.setenv("TTLANG_EMIT_RUNNER", str(tmp_path / "halves.py"))
    values = whole_numbers((8, 16))
    x, y, z = (in_tiles(each, (8, 16), device) for each in (values, 0 * values, 0 * values))
    exchange_halves(x, y)
    launcher = runpy.run_path(str(tmp_path / "halves.py"))
    launcher["run"]([y, z])
    np.testing.assert_array_equal(download(z), values)
    with pytest.raises(ValueError, match=r"with tile \[8, 16\], not \[16, 16\]"):
        launcher["run"]([in_tiles(values, (16, 16), device), z])


def test_padding_is_that_of_the_small_tile():
    def greatest(rows):
        values = -1 - np.abs(whole_numbers((rows, 32), (1, 1)))
        return evaluate(
            lambda p: ttl.math.reduce_max(p, dims=[0]), [(values, (8, 32))], (1, 1), (8, 32)
        )

    with tilewright.checks(padding="error"):
        assert greatest(8)[0].max() < 0
        with pytest.raises(tilewright.Error, match=r"\[padding\]"):
            greatest(5)


def test_an_infinity_is_traced_to_its_element(monkeypatch):
    monkeypatch.setattr(overrides, "check_values", True)
    values = 1 + np.abs(whole_numbers((4, 32), (1, 2)))
    evaluate(ttl.math.recip, [(values, (4, 32))], (1, 2), (4, 32))  # The rest of a slot is zero.
    values[3, 50] = 0
    with pytest.raises(tilewright.Error, match=r"(?s)recip\(0\) at element \(3, 18\).*\[3, 50\]"):
        evaluate(ttl.math.recip, [(values, (4, 32))], (1, 2), (4, 32))


def test_sizes_that_cannot_meet_are_named(device):
    short, full, tall = ((whole_numbers(tile, (1, 1)), tile) for tile in ((8, 32), FULL, TALL))
    with fails_at("add", "tile mismatch", "8 x 32, and another of 32 x 32"):
        evaluate(lambda p, q: p + q, [short, full], (1, 1), FULL)  # add
    with fails_at("matmul", "cannot multiply tiles of 32 x 32 by tiles of 8 x 32"):
        evaluate(lambda p, q: q @ p, [short, full], (1, 1), FULL)  # matmul
    with fails_at("transpose", "transposes only tiles of 32 x 32 and 16 x 16"):
        evaluate(lambda p: ttl.block.transpose(p) + 0, [short], (1, 1), FULL)  # transpose
    with fails_at("row", "cannot broadcast a row or a column over a tile of 32 x 16"):
        evaluate(lambda p: ttl.block.broadcast(p, [0], (1, 1)), [tall], (1, 1), TALL)  # row
    with fails_at("store", "tile mismatch", "store_rows()"):
        run_on_blocks(lambda p, y: y.reserve().store(p), [full], [((1, 1), WIDE)])  # store
    with fails_at("rows", "as wide as the value's, and no taller"):
        run_on_blocks(lambda p, y: y.reserve().store_rows(p), [full], [((1, 1), TALL)])  # rows
    with fails_at("size", "there is no tile of 3 x 32"):
        evaluate(lambda p: ttl.block.fill(1, (1, 1), tile=(3, 32)), [full], (1, 1), FULL)  # size
    with fails_at("type", "computing on bfloat8_b in tiles of 8 x 32 is not supported"):
        evaluate(lambda p: -p, [short], (1, 1), (8, 32), ttnn.bfloat8_b)  # type
    x, y = (in_tiles(np.zeros((64, 96)), tile, device) for tile in (FULL, WIDE))
    with pytest.raises(tilewright.Error, match="'y' has tiles of 16 x 32, and 'ring' of 32 x 32"):
        exchange_halves(x, y)


@pytest.mark.parametrize(
    ("tile", "dtype"), [((16, 32), ttnn.int32), ((2, 16), ttnn.uint16)], ids=str
)
def test_numbers_that_meet_integers_take_their_tile(tile, dtype):
    a = abs(whole_numbers(tile, (1, 2), bound=99))

    def in_a_loop(x):
        total = ttl.block.fill(1, x.shape)
        for _ in range(3):
            total = total + x
        return total

    functions = [
        (lambda x: (x * 3 + 1) >> 1, (a * 3 + 1) // 2),
        (lambda x: ttl.math.where(x > 50, x, 7), np.where(a > 50, a, 7)),
        (lambda x: ttl.block.fill(5, x.shape), 0 * a + 5),
        (lambda x: ttl.block.fill(ttl.node(dims=1), x.shape, dtype=dtype, tile=tile) + x, a),
        (lambda x: ttl.block.broadcast(x, [0], x.shape), 0 * a + a[:1]),
        (lambda x: ttl.math.typecast(ttl.math.typecast(x, ttnn.float32) * 0.5, dtype), a // 2),
        (in_a_loop, 1 + 3 * a),
    ]
    results = [((1, 2), tile)] * len(functions)
    got = evaluate_all([each[0] for each in functions], [(a, tile)], results, dtype)
    np.testing.assert_array_equal(got, [each[1] for each in functions])


def test_a_pipe_delivers_into_a_tensor_of_the_same_tiles(device):
    @ttl.operation(grid=(2, 1))
    def deliver(x, y):
        net = ttl.PipeNet([ttl.Pipe((0, 0), (1, 0))])
        blocks = ttl.make_dataflow_buffer_like(x, shape=(1, 2))

        @ttl.datamovement()
        def move():
            net.if_dst(lambda pipe: ttl.copy(pipe, y[0, 0:2], shape=(1, 2)).wait())
            if net.is_src():
                ttl.copy(x[0, 0:2], blocks.reserve()).wait()
                net.if_src(lambda pipe: ttl.copy(blocks.wait(), pipe).wait())

    def run(source, target):
        a = whole_numbers(source, (1, 2))
        y = in_tiles(0 * whole_numbers(target, (1, 2)), target, device)
        deliver(in_tiles(a, source, device), y)
        np.testing.assert_array_equal(download(y), a)

    run((8, 32), (8, 32))
    with pytest.raises(tilewright.Error, match="in tiles of 16 x 16"):
        run((8, 32), (16, 16))
    run((1, 16), (1, 16))
