"""Where the pages of a sharded tensor lie, and which shards can hold it.

The accessor's words, the refusals and the reported configs are those of ttnn 0.81.1.
"""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from shard_configs import cores, nd_shards, shards

import tilewright
import ttl
import ttnn

TILE, ROWS = ttnn.TILE_LAYOUT, ttnn.ROW_MAJOR_LAYOUT
ROW_OF_4 = [319951378, 353506322]
BANKS_0_TO_3 = [16777216, 50332160]


def ones(device, shape, config, layout=TILE):
    values = np.ones(shape, np.float32)
    return ttnn.from_numpy(
        values, ttnn.bfloat16, layout=layout, device=device, memory_config=config
    )


@pytest.mark.parametrize(
    ("shape", "layout", "config", "words"),
    [
        ((128, 64), TILE, shards("HEIGHT", cores(2, 2), (32, 64), "COL_MAJOR"),
         [1, 2048, 1, 4, 8, 2, 303239698, 320017170]),
        ((64, 64), TILE, shards("BLOCK", cores(4, 4), (32, 32)),
         [1, 2048, 1, 4, 4, 1, 319951378, 320016915]),
        ((64, 96), TILE, shards("BLOCK", cores(4, 4), (32, 32), "COL_MAJOR"),
         [1, 2048, 1, 6, 6, 1, 303239698, 319951380, 320082707]),
        ((2, 32, 64), TILE, shards("HEIGHT", cores(4, 1), (96, 64)),
         [1, 2048, 1, 4, 4, 6, *ROW_OF_4]),
        ((2, 32, 64), TILE, shards("WIDTH", cores(4, 1), (64, 32)),
         [1, 2048, 2, 4, 2, 2, 2, 1, *ROW_OF_4]),
        ((96,), TILE, shards("WIDTH", cores(4, 1), (32, 32)), [1, 2048, 1, 4, 3, 1, *ROW_OF_4]),
        ((96,), ROWS, shards("WIDTH", cores(4, 1), (1, 32)), [1, 64, 1, 4, 3, 1, *ROW_OF_4]),
        ((8, 20), ROWS, shards("HEIGHT", cores(4, 1), (2, 20)), [1, 48, 1, 4, 8, 2, *ROW_OF_4]),
        ((3, 40, 96), ROWS, shards("WIDTH", cores(4, 1), (120, 40)),
         [1, 80, 2, 4, 120, 3, 120, 1, *ROW_OF_4]),
        ((128, 64), TILE, shards("HEIGHT", cores(4, 1), (32, 64), space="DRAM"),
         [3, 2048, 1, 4, 8, 2, *BANKS_0_TO_3]),
        ((64, 256), TILE, nd_shards(cores(4, 1), (64, 32), space="DRAM"),
         [3, 2048, 2, 4, 2, 8, 2, 1, *BANKS_0_TO_3]),
        ((3, 4, 96, 64), TILE, nd_shards(cores(3, 1), (2, 2, 64, 32)),
         [1, 2048, 4, 3, 3, 4, 3, 2, 2, 2, 2, 1, 319951378, 5138]),
        ((8, 96, 64), TILE, nd_shards(cores(4, 1), (1, 96, 64), "CONTIGUOUS_1D"),
         [1, 2048, 1, 2**31 + 4, 48, 6, *ROW_OF_4]),
    ],
)  # fmt: skip
def test_the_accessor_has_ttnns_words(device, shape, layout, config, words):
    accessor = ttnn.TensorAccessorArgs(ones(device, shape, config, layout))
    assert accessor.get_compile_time_args() == words


@pytest.mark.parametrize(
    ("shape", "config", "reason"),
    [
        ((64, 128), shards("HEIGHT", cores(4, 2), (32, 32)), "the tensor's padded width, 128"),
        ((128, 64), shards("WIDTH", cores(4, 2), (32, 32)), "the tensor's padded height, 128"),
        ((128, 64), shards("HEIGHT", cores(2, 1), (32, 64)), "4 shards, and the grid has 2 cores"),
        ((64, 128), shards("BLOCK", cores(2, 4), (32, 32)), "has room for 4 x 2"),
        (
            (64, 64),
            shards("BLOCK", cores(2, 1).merge(cores(2, 1, 3, 3)), (32, 32)),
            "one rectangle",
        ),
        ((64, 64), shards("HEIGHT", cores(4, 1), (16, 64)), "whole tiles"),
        ((64, 64), shards("HEIGHT", cores(1, 2), (32, 64), space="DRAM"), "must name banks"),
        ((64, 64), shards("HEIGHT", cores(9, 1), (32, 64)), "8 x 8 nodes"),
        ((64, 64), shards("HEIGHT", cores(300, 1), (32, 64)), "no chip has"),
        ((64, 64), nd_shards(cores(2, 1), (1, 32, 32)), "more axes than the tensor"),
        ((96, 32), nd_shards(cores(2, 1), (32, 32), "CONTIGUOUS_1D"), "3 shards equally to 2"),
        ((64, 64), ttnn.L1_HEIGHT_SHARDED_MEMORY_CONFIG, "no shard spec"),
        ((64, 64), ttnn.MemoryConfig(buffer_type=ttnn.BufferType.L1_SMALL), "only sharded"),
    ],
)
def test_shards_that_cannot_hold_a_tensor_are_refused(device, shape, config, reason):
    with pytest.raises(ValueError, match=reason):
        ones(device, shape, config)


@pytest.mark.parametrize(
    ("config", "kind"),
    [
        (nd_shards(cores(4, 1), (32, 64)), "HEIGHT"),
        (nd_shards(cores(2, 1), (32, 64)), "ND"),
        (nd_shards(cores(2, 4), (32, 32)), "BLOCK"),
        (nd_shards(cores(4, 2), (32, 32)), "ND"),
        (nd_shards(cores(4, 4), (32, 32), "GRID_2D"), "BLOCK"),
    ],
)
def test_nd_shards_that_are_of_a_plainer_kind_say_so(device, config, kind):
    tensor = ones(device, (128, 64), config)
    assert tensor.memory_config().memory_layout.name == f"{kind}_SHARDED"
    assert tensor.memory_config().nd_shard_spec == config.nd_shard_spec
    assert ttnn.to_memory_config(tensor, config).buffer_address() == tensor.buffer_address()


def test_rows_are_padded_to_the_width_of_their_shards(device):
    tensor = ones(device, (3, 40, 96), shards("WIDTH", cores(4, 1), (120, 40)), ROWS)
    assert tensor.padded_shape == (3, 40, 120)
    assert (tensor.buffer_num_pages(), tensor.buffer_page_size()) == (360, 80)


def test_a_kernel_in_python_refuses_rows_that_span_pages(device):
    @ttl.operation(grid=(1, 1))
    def read(rows):
        dfb = ttl.make_dataflow_buffer_like(rows, shape=(1, 32))
        ttl.copy(rows[0:1, 0:32], dfb.reserve())

    with pytest.raises(ValueError, match="'rows' must be as wide as its rows"):
        read(ones(device, (4, 96), shards("WIDTH", cores(4, 1), (4, 32)), ROWS))


def test_small_l1_is_what_the_device_set_aside(device):
    config = shards("HEIGHT", cores(4, 1), (32, 64), space="L1_SMALL")
    with pytest.raises(tilewright.Error, match=r"(?s)out of L1_SMALL.*l1_small_size"):
        ones(device, (128, 64), config)
    device = ttnn.open_device(l1_small_size=16384)
    small = ones(device, (128, 64), config)
    assert (small.memory_config(), small.buffer_address()) == (config, 1495040)
    assert ones(device, (32, 32), ttnn.L1_MEMORY_CONFIG).buffer_address() == 1480704


def test_a_tensors_config_is_a_copy_that_can_be_changed(device):
    tensor = ones(device, (128, 64), shards("HEIGHT", cores(4, 1), (32, 64)))
    config = tensor.memory_config()
    config.shard_spec.shape, config.shard_spec.grid = [64, 64], cores(1, 2)
    assert tensor.memory_config().shard_spec.shape == [32, 64]
    moved = ttnn.to_memory_config(tensor, config)
    assert moved.memory_config() == shards("HEIGHT", cores(1, 2), (64, 64))


def test_the_shorthands_give_ttnns_shards():
    grid, by_columns = ttnn.CoreGrid(x=4, y=2), ttnn.ShardOrientation.COL_MAJOR
    block, height = ttnn.ShardStrategy.BLOCK, ttnn.ShardStrategy.HEIGHT
    even, uneven = ttnn.create_sharded_memory_config, ttnn.create_sharded_memory_config_
    assert even((2, 64, 128), grid, block, by_columns).shard_spec.shape == (32, 64)
    assert even((32, 64), grid, height, by_columns, True).shard_spec.shape == (64, 32)
    assert uneven((130, 100), grid, block, by_columns).shard_spec.shape == (33, 50)
    assert uneven((130, 128), grid, block, by_columns, tile_layout=True).shard_spec.shape == (
        64,
        64,
    )
    two = even((32, 64), (grid, ttnn.CoreGrid(x=3, y=1)), height, None, True).shard_spec
    assert two.grid == ttnn.num_cores_to_corerangeset(11, ttnn.CoreCoord(4, 4), True)
    with pytest.raises(ValueError, match="equal shards"):
        even((131, 100), grid, block)
    with pytest.warns(tilewright.CheckWarning, match="needs the shape of a shard"):
        assert even((128, 256), cores(4, 1), height).shard_spec.shape == (32, 256)


@st.composite
def placements(draw, shape, layout):
    unit = 32 if layout == TILE else 1
    padded = [*shape[:-2], *(-(-extent // unit) * unit for extent in shape[-2:])]
    height, width = math.prod(padded[:-1]), padded[-1]
    kind = draw(st.sampled_from(["HEIGHT", "WIDTH", "BLOCK", "ND", "ND", None]))
    space = "L1" if kind == "BLOCK" else draw(st.sampled_from(["L1", "L1", "DRAM"]))
    order = draw(st.sampled_from(["ROW_MAJOR", "COL_MAJOR"]))
    grid = cores(3, 3, 1, 2) if space == "L1" else cores(5, 1, 1)

    def part(extent, most):
        return -(-extent // unit // draw(st.integers(1, most))) * unit

    if kind is None:
        return ttnn.MemoryConfig(buffer_type=ttnn.BufferType[space])
    if kind == "ND":
        shard = [draw(st.integers(1, 2)), part(padded[1], 3), part(width, 3)]
        return nd_shards(grid, shard[draw(st.integers(0, 1)) :], order=order, space=space)
    down, across = {"HEIGHT": (5, 1), "WIDTH": (1, 5), "BLOCK": (3, 3)}[kind]
    return shards(kind, grid, (part(height, down), part(width, across)), order, space)


@settings(max_examples=40)
@given(st.data())
def test_elements_keep_their_order_through_any_placements(data):
    """The host, the accessor and the gather kernels each work out where a page is."""
    device = ttnn.open_device()
    shape = (data.draw(st.integers(1, 3)), *(data.draw(st.integers(1, 100)) for _ in range(2)))
    first, last = (data.draw(st.sampled_from([TILE, ROWS])) for _ in range(2))
    dtype = data.draw(st.sampled_from([ttnn.uint16, ttnn.uint32]))
    values = np.arange(math.prod(shape)).reshape(shape)
    config = data.draw(placements(shape, first))
    x = ttnn.from_numpy(values, dtype, layout=first, device=device, memory_config=config)
    x = ttnn.to_memory_config(x, data.draw(placements(shape, first)))
    np.testing.assert_array_equal(ttnn.to_numpy(ttnn.from_device(x)), values)
    x = ttnn.to_layout(x, last, memory_config=data.draw(placements(shape, last)))
    np.testing.assert_array_equal(ttnn.to_numpy(x), values)
