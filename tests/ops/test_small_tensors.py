"""Tensors whose tiles are not 32 x 32, and the operations that take them."""

import numpy as np
import pytest
from small_tiles import SIZES, in_tiles, name_of

import tilewright
import ttnn
from harness import download

FULL = (32, 32)


def numbers(shape, seed=0, bound=7):
    """Every format holds them, and their sums and products are exact."""
    return np.random.default_rng(seed).integers(-bound, bound + 1, shape).astype(float)


def check(tensor, want, tile):
    assert tensor.tile.tile_shape == tile
    np.testing.assert_array_equal(download(tensor), want)


@pytest.mark.parametrize("tile", SIZES, ids=name_of)
def test_a_tensor_is_padded_to_its_own_tiles(device, tile, tmp_path):
    values = numbers((2, 5, 40))
    for dtype in (ttnn.bfloat16, ttnn.int32, ttnn.bfloat8_b, ttnn.bfloat4_b):
        x = in_tiles(values, tile, device, dtype)
        assert x.padded_shape == (2, -(-5 // tile[0]) * tile[0], 64 if tile[1] == 32 else 48)
        assert x.buffer_page_size() == x.get_tile().get_tile_size(dtype)
        assert x.buffer_num_pages() * tile[0] * tile[1] == x.volume()
        ttnn.dump_tensor(tmp_path / "x.tensorbin", x)
        for kept in (x, x.cpu(), ttnn.load_tensor(tmp_path / "x.tensorbin", device=device)):
            check(kept, values, tile)
    check(ttnn.to_dtype(x.cpu(), ttnn.float32), values, tile)
    check(ttnn.zeros_like(x), 0 * values, tile)
    assert ttnn.allocate_tensor_on_device(x.spec, device).tile == x.tile


def test_tiles_that_do_not_exist_are_refused():
    with pytest.raises(ValueError, match="there is no tile of 3 x 32"):
        ttnn.Tile((3, 32))
    with pytest.raises(TypeError, match="a height and a width"):
        ttnn.Tile(32)
    with pytest.raises(ValueError, match="lacks transposed tiles"):
        ttnn.Tile((16, 32), transpose_tile=True)
    with pytest.raises(ValueError, match="a row-major tensor cannot have a 'tile'"):
        ttnn.from_numpy(np.ones((8, 32)), layout=ttnn.ROW_MAJOR_LAYOUT, tile=ttnn.Tile((8, 32)))


@pytest.mark.parametrize(
    ("tile", "dtype"),
    [
        ((1, 32), ttnn.bfloat16),
        ((32, 16), ttnn.int32),
        ((1, 16), ttnn.bfloat4_b),
    ],
    ids=str,
)
def test_layouts_change(chip, tile, dtype):
    values = numbers((2, 37, 70))
    rows = ttnn.to_layout(in_tiles(values, tile, ttnn.open_device(), dtype), ttnn.ROW_MAJOR_LAYOUT)
    assert rows.layout == ttnn.ROW_MAJOR_LAYOUT
    check(rows, values, FULL)
    with tilewright.checks(card="off"):
        check(ttnn.tilize(rows, tile=ttnn.Tile(tile), dtype=dtype), values, tile)


@pytest.mark.parametrize("tile", [(1, 32), (32, 16), (1, 16)], ids=name_of)
def test_element_wise_operations_keep_the_tile(device, tile):
    a, b, column = numbers((2, 5, 40)), numbers((1, 40), 1), numbers((2, 5, 1), 2)
    x, y = in_tiles(a, tile, device), in_tiles(b, tile, device)
    check(ttnn.relu(x), np.maximum(a, 0), tile)
    check(x + y, a + b, tile)
    check(ttnn.multiply(in_tiles(column, FULL, device), x, dtype=ttnn.float32), a * column, tile)
    check(ttnn.typecast(x, ttnn.bfloat8_b), a, tile)


def test_shards_may_be_one_row_high(device):
    a = numbers((1, 256))
    grid = ttnn.num_cores_to_corerangeset(4, ttnn.CoreCoord(4, 1), True)
    shards = ttnn.ShardSpec(grid, (1, 64), ttnn.ShardOrientation.ROW_MAJOR)
    config = ttnn.MemoryConfig(ttnn.TensorMemoryLayout.WIDTH_SHARDED, ttnn.BufferType.L1, shards)
    x = ttnn.to_memory_config(in_tiles(a, (1, 32), device), config)
    doubled = x + x
    assert doubled.memory_config() == config
    check(ttnn.sharded_to_interleaved(doubled), 2 * a, (1, 32))
    w = numbers((256, 128), 1, 1)
    check(ttnn.matmul(x, in_tiles(w, FULL, device)), a @ w, (1, 32))
    with pytest.raises(ValueError, match="must be made of whole tiles"):
        in_tiles(a, (2, 32), device, memory_config=config)


@pytest.mark.parametrize(
    ("left", "right", "depth"),
    [((8, 32), FULL, 70), ((16, 32), (32, 16), 64), (FULL, FULL, 64)],
    ids=str,
)
def test_a_product_has_the_left_height_and_the_right_width(device, left, right, depth):
    a, b, bias = numbers((2, 19, depth), 0, 2), numbers((depth, 80), 1, 2), numbers((1, 80), 2)
    x, w, row = (
        in_tiles(a, left, device),
        in_tiles(b, right, device),
        in_tiles(bias, (1, 32), device),
    )
    check(
        ttnn.linear(x, w, bias=row, activation="relu"),
        np.maximum(a @ b + bias, 0),
        (left[0], right[1]),
    )
    check(ttnn.matmul(x, w, output_tile=ttnn.Tile((4, 32))), a @ b, (4, 32))


def test_one_row_costs_less_in_short_tiles(device):
    cycles = []
    for tile in (FULL, (1, 32)):
        x = in_tiles(numbers((1, 8192)), tile, device)
        ttnn.add(x, x)
        cycles.append(tilewright.last_run().cycles)
    assert cycles[0] > 1.5 * cycles[1]


def test_other_operations_refuse_them_by_name(device):
    x, full = (in_tiles(numbers((32, 32)), tile, device) for tile in ((8, 32), FULL))
    for call in (ttnn.softmax, ttnn.sum, lambda t: ttnn.concat([full, t], 0), lambda t: t[:8]):
        with pytest.raises(tilewright.Error, match=r"lacks this operation for small tiles.*8 x 32"):
            call(x)
    with pytest.raises(tilewright.Error, match="'output_tensor' has tiles of 8 x 32"):
        ttnn.softmax(full, output_tensor=x)
    with pytest.raises(ValueError, match="must be in tiles of 32 x 32, not in tiles of 8 x 32"):
        ttnn.copy(full, x)
