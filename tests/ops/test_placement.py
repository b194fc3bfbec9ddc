"""Moves between placements, where results lie, and which tensors share their memory.

Each expected placement and alias is that of ttnn 0.81.1.
"""

import numpy as np
import pytest
import torch
from shard_configs import cores, nd_shards, shards

import tilewright
import ttnn
from operands import Maker, check

TILE, ROWS = ttnn.TILE_LAYOUT, ttnn.ROW_MAJOR_LAYOUT
DRAM, L1 = ttnn.DRAM_MEMORY_CONFIG, ttnn.L1_MEMORY_CONFIG
HEIGHT = shards("HEIGHT", cores(4, 1), (32, 64))
WIDTH = shards("WIDTH", cores(2, 1), (128, 32))
BLOCK = shards("BLOCK", cores(2, 4), (32, 32))
BY_HEIGHT = ttnn.TensorMemoryLayout.HEIGHT_SHARDED
BY_ROWS, BY_COLUMNS = ttnn.ShardOrientation


@pytest.fixture
def t(device):
    def make(*shape, place=DRAM, layout=TILE, dtype=ttnn.bfloat16):
        maker.keywords = {"memory_config": place, "layout": layout}
        maker(*shape, dtype=dtype)
        return maker.kept.pop()

    maker = Maker(device)
    return make


def height(rows, columns, count=4):
    return shards("HEIGHT", cores(count, 1), (rows, columns))


PLACED = [
    (ttnn.interleaved_to_sharded, DRAM, (128, 64), TILE, [HEIGHT], HEIGHT),
    (ttnn.interleaved_to_sharded, L1, (128, 64), ROWS,
     [ttnn.CoreCoord(8, 8), (32, 64), BY_HEIGHT, BY_COLUMNS],
     shards("HEIGHT", cores(1, 4), (32, 64), "COL_MAJOR")),
    (ttnn.interleaved_to_sharded, DRAM, (128, 64), TILE,
     [cores(8, 8), (32, 64), BY_HEIGHT, BY_ROWS],
     shards("HEIGHT", cores(8, 8), (32, 64))),
    (ttnn.interleaved_to_sharded_partial, DRAM, (2, 1, 128, 64), TILE,
     [ttnn.CoreCoord(8, 8), (32, 64), 2, 1, BY_HEIGHT, BY_ROWS], HEIGHT),
    (ttnn.sharded_to_interleaved, BLOCK, (128, 64), ROWS, [], DRAM),
    (ttnn.sharded_to_interleaved, L1, (128, 64), TILE, [DRAM], L1),
    (ttnn.reshard, BLOCK, (128, 64), TILE, [WIDTH], WIDTH),
    (ttnn.to_layout, HEIGHT, (100, 60), TILE, [ROWS], height(32, 60)),
    (ttnn.to_layout, WIDTH, (100, 60), TILE, [ROWS], shards("WIDTH", cores(2, 1), (100, 32))),
    (ttnn.to_layout, BLOCK, (128, 64), ROWS, [TILE], BLOCK),
    (ttnn.untilize_with_unpadding, HEIGHT, (128, 64), TILE, [(99, 59)], height(32, 60)),
    (ttnn.reshape, HEIGHT, (128, 64), TILE, [(256, 32)], height(64, 32)),
    (ttnn.reshape, BLOCK, (128, 64), ROWS, [(64, 128)], shards("BLOCK", cores(2, 4), (16, 64))),
    (ttnn.transpose, HEIGHT, (128, 64), TILE, [0, 1], shards("WIDTH", cores(4, 1), (64, 32))),
    (ttnn.transpose, BLOCK, (128, 64), TILE, [0, 1], shards("BLOCK", cores(4, 2), (32, 32))),
    (ttnn.transpose, HEIGHT, (1, 4, 32, 64), TILE, [1, 2], height(256, 64)),
    (ttnn.permute, HEIGHT, (1, 4, 32, 64), ROWS, [(0, 2, 3, 1)], height(512, 4)),
    (ttnn.slice, HEIGHT, (128, 64), ROWS, [(0, 0), (50, 64)], height(13, 64)),
    (ttnn.pad, HEIGHT, (128, 64), ROWS, [((0, 0), (0, 32)), 0.0], height(32, 96)),
    (ttnn.repeat, HEIGHT, (128, 64), TILE, [(2, 1)], height(32, 64, 8)),
    (ttnn.upsample, BLOCK, (1, 8, 16, 64), ROWS, [2], shards("BLOCK", cores(2, 4), (128, 32))),
    (ttnn.fold, HEIGHT, (1, 8, 16, 64), ROWS, [2, 2], height(8, 256)),
]  # fmt: skip


@pytest.mark.parametrize(("operation", "place", "shape", "layout", "arguments", "wanted"), PLACED)
def test_a_result_lies_where_ttnn_puts_it(t, operation, place, shape, layout, arguments, wanted):
    result = check(operation, t(*shape, place=place, layout=layout), *arguments)
    assert result.memory_config() == wanted


def test_joined_and_split_tensors_go_to_dram(t):
    parts = [t(128, 64, place=HEIGHT), t(128, 64, place=L1, layout=ROWS), t(128, 0)]
    joined = check(ttnn.concat, parts, 1)
    assert (joined.memory_config(), joined.layout) == (DRAM, TILE)
    assert check(ttnn.split, parts[0], 64)[1].memory_config() == DRAM
    check(ttnn.concat, [t(5, 12, layout=ROWS), t(5, 8, layout=ROWS)], 1, groups=4)


@pytest.mark.parametrize(
    ("asked", "wanted"),
    [
        (ttnn.L1_HEIGHT_SHARDED_MEMORY_CONFIG, HEIGHT),
        (ttnn.L1_WIDTH_SHARDED_MEMORY_CONFIG, WIDTH),
        (ttnn.L1_BLOCK_SHARDED_MEMORY_CONFIG, BLOCK),
    ],
)
def test_an_operation_chooses_the_shards_that_a_config_leaves_out(t, asked, wanted):
    assert check(ttnn.add, t(128, 64), t(128, 64), memory_config=asked).memory_config() == wanted


def test_the_operand_with_the_most_cores_places_the_result(t):
    for a, b, wanted in [
        (t(128, 64, place=HEIGHT), t(128, 64, place=BLOCK), BLOCK),
        (t(128, 64, place=WIDTH), t(128, 64, place=HEIGHT), HEIGHT),
        (t(2, 128, 64), t(128, 64, place=HEIGHT), height(64, 64)),
        (t(128, 64), t(128, 64, place=L1), DRAM),
    ]:
        assert check(ttnn.add, a, b).memory_config() == wanted


@pytest.mark.parametrize(
    "place",
    [
        shards("HEIGHT", cores(2, 3, 1, 2), (64, 96), "COL_MAJOR"),
        shards("WIDTH", cores(3, 1), (192, 64)),
        shards("BLOCK", cores(4, 4), (128, 64)),
    ],
    ids=["height", "width", "block"],
)
def test_alike_shards_are_computed_on_where_they_lie(t, dtype, place):
    a, b = (t(2, 70, 90, place=place, dtype=dtype) for _ in range(2))
    for operation, *arguments in [(ttnn.subtract, a, b), (ttnn.multiply, a, a), (ttnn.relu, b)]:
        assert check(operation, *arguments).memory_config() == place
        assert not tilewright.last_run().links
    for shape in [(90,), (70, 1), (2, 1, 90), (70, 90), (2, 70, 90)]:
        check(ttnn.subtract, t(*shape, dtype=dtype), a)
    check(ttnn.subtract, a, b, output_tensor=b)
    check(ttnn.typecast, a, ttnn.int32)


@pytest.mark.parametrize("place", [height(64, 48, 3), shards("BLOCK", cores(3, 2), (128, 16))])
def test_alike_shards_of_rows_are_computed_on_where_they_lie(t, dtype, place):
    a, b = (t(2, 70, 48, place=place, layout=ROWS, dtype=dtype) for _ in range(2))
    for operation, *arguments in [(ttnn.subtract, a, b), (ttnn.typecast, a, ttnn.int32)]:
        with tilewright.profile() as profile:
            assert check(operation, *arguments).memory_config() == place
        assert (len(profile.rows), tilewright.last_run().links) == (1, [])
    check(ttnn.subtract, a, b, output_tensor=b)
    check(ttnn.subtract, a, b, memory_config=L1)


def test_a_move_is_one_program_that_moves_each_byte_once(t):
    x = t(256, 256)
    for place, dram_bytes in [
        (shards("BLOCK", cores(4, 4), (64, 64)), 2 * 256 * 256),
        (shards("HEIGHT", cores(8, 1), (32, 256)), 0),
        (nd_shards(cores(4, 1), (64, 32), space="DRAM"), 2 * 256 * 256),
    ]:
        with tilewright.profile() as profile:
            x = check(ttnn.to_memory_config, x, place)
        assert (len(profile.rows), profile.dram_bytes) == (1, dram_bytes)


@pytest.mark.parametrize("layout", [TILE, ROWS])
def test_copies_into_a_tensor_take_its_type_and_place(t, layout):
    x = t(128, 64, layout=layout, place=HEIGHT)
    for copy in (ttnn.copy, ttnn.assign, lambda a, b: ttnn.to_memory_config(a, BLOCK, None, b)):
        target = t(128, 64, layout=layout, place=BLOCK, dtype=ttnn.float32)
        copy(x, target)
        assert torch.equal(ttnn.to_torch(target), ttnn.to_torch(x).float())
    assert check(ttnn.to_memory_config, x, L1, dtype=ttnn.float32).memory_config() == L1


@pytest.mark.parametrize(
    ("layout", "place"), [(TILE, DRAM), (ROWS, DRAM), (TILE, BLOCK), (ROWS, BLOCK)]
)
@pytest.mark.parametrize(
    "box",
    [((1, 32, 32), (2, 64, 61), (1, 1, 1)), ((0, 3, 5), (2, 32, 40), (1, 2, 1)),
     ((0, 0, 1), (1, 2, 60), (1, 1, 3))],
)  # fmt: skip
def test_slice_write_changes_the_slice_alone(chip, t, layout, place, box):
    target = t(2, 64, 61, layout=layout, place=place)
    patch = t(*(len(range(*axis)) for axis in zip(*box, strict=True)))
    result = check(ttnn.experimental.slice_write, patch, target, *box)
    assert result.buffer_address() == target.buffer_address()


def test_a_band_of_rows_goes_back_to_its_place(t):
    check(ttnn.sharded_to_interleaved_partial, t(1, 1, 128, 64, place=HEIGHT), t(3, 128, 64), 3, 1)


def test_fold_pads_and_takes_channels_first(t):
    check(ttnn.fold, t(1, 8, 16, 6, layout=ROWS), 2, 3, padding=[1, 3, 0, 2, 0, 2])
    check(ttnn.fold, t(1, 100, 2, 3, layout=ROWS), 100, 1, collapse_output=True)
    images = t(2, 3, 32, 32, layout=ROWS, place=height(96, 32, 2))
    folded = check(ttnn.fold, images, 2, 2, use_transpose_as_fold=True, padding=[2, 2, 2, 2, 0, 1])
    assert folded.memory_config() == height(324, 16, 2)


def test_padding_can_be_set_and_taken_for_elements(t):
    x = t(1, 20, 50)
    wanted = torch.nn.functional.pad(ttnn.to_torch(x), (0, 14, 0, 12), value=2.5)
    assert ttnn.fill_implicit_tile_padding(x, 2.5).buffer_address() == x.buffer_address()
    whole = ttnn.reshape(x, (1, 32, 64), (1, 32, 64))
    assert torch.equal(ttnn.to_torch(whole + 0), wanted)
    corner = ttnn.reshape(whole, (1, 7, 40), (1, 32, 64))
    assert corner.buffer_address() == x.buffer_address()
    assert torch.equal(ttnn.to_torch(corner), wanted[:, :7, :40])
    assert torch.equal(
        ttnn.to_torch(ttnn.untilize_with_unpadding(x, (0, 24, 59))), wanted[:, :25, :60]
    )


def test_the_experimental_view_keeps_the_order_of_tiles(t):
    x = t(64, 64)
    row = ttnn.to_torch(ttnn.experimental.view(x, (32, 128)))
    assert torch.equal(row, torch.cat(ttnn.to_torch(x).split(32), 1))


ALIASES = {
    "to_memory_config": lambda x: ttnn.to_memory_config(x, DRAM),
    "to_device": lambda x: ttnn.to_device(x, x.device(), L1),
    "to_layout": lambda x: ttnn.to_layout(x, TILE, ttnn.float32, L1),
    "reshape": lambda x: ttnn.reshape(x, (2, 32, 40)),
    "permute": lambda x: ttnn.permute(x, (0, 1)),
    "slice": lambda x: x[:],
    "concat": lambda x: ttnn.concat([x], 0),
    "pad": lambda x: ttnn.pad(x, ((0, 0),), 1.0),
    "repeat": lambda x: ttnn.repeat(x, (1, 1)),
    "roll": lambda x: ttnn.roll(x, 0, 0),
    "chunk": lambda x: ttnn.chunk(x, 1, 0)[0],
}


@pytest.mark.parametrize("name", ALIASES)
def test_what_moves_nothing_shares_the_memory_and_its_end(t, name):
    x = t(64, 40)
    alias = ALIASES[name](x)
    assert alias.buffer_address() == x.buffer_address()
    alias.deallocate()
    assert x.is_allocated()
    ttnn.deallocate(alias)
    for use in (ttnn.neg, ttnn.to_torch, ttnn.from_device, ttnn.Tensor.buffer_address):
        with pytest.raises(ValueError, match=r"(?s)be allocated.*freed here.*deallocate\(alias\)"):
            use(x)


def test_deallocate_frees_the_memory_at_once_and_leaves_the_host_alone(t):
    x = t(64, 64, place=L1)
    address, host = x.buffer_address(), ttnn.from_device(x)
    x.deallocate()
    ttnn.deallocate(x)
    ttnn.deallocate(host)
    assert (x.is_allocated(), host.is_allocated()) == (False, True)
    assert t(64, 64, place=L1).buffer_address() == address


@pytest.mark.parametrize("move", [ttnn.move, ttnn.reallocate])
@pytest.mark.parametrize(("gap", "programs"), [(0, 0), (32, 2), (256, 1)])
def test_a_move_closes_the_gap_above_a_tensor(t, move, gap, programs):
    top = t(32, 32, place=L1)
    above = t(gap, 32, place=height(gap or 32, 32, 1))
    x = t(128, 64, place=HEIGHT)
    values = ttnn.to_torch(x)
    ttnn.deallocate(above)
    with tilewright.profile() as profile:
        moved = move(x)
    assert (len(profile.rows), x.is_allocated()) == (programs, False)
    ttnn.deallocate(x)
    assert moved.buffer_address() == top.buffer_address() - 4096
    assert torch.equal(ttnn.to_torch(moved), values)


def test_a_move_leaves_shared_memory_allocated(t):
    x = t(64, 64)
    view = ttnn.unsqueeze(x, 0)
    check(ttnn.move, x)
    assert view.is_allocated()


def test_tensors_with_no_elements(t):
    empty = ttnn.slice(t(33, 65), (4, 4), (4, 8))
    assert (empty.shape, empty.buffer_num_pages()) == ((0, 4), 0)
    with tilewright.profile() as profile:
        for operation, *arguments in [
            (ttnn.to_layout, ROWS),
            (ttnn.to_memory_config, L1),
            (ttnn.transpose, 0, 1),
            (ttnn.reshape, (2, 0, 7)),
            (ttnn.repeat, (2, 2)),
            (ttnn.exp,),
            (ttnn.add, t(1, 4)),
        ]:
            check(operation, empty, *arguments)
    assert not profile.rows
    assert ttnn.to_numpy(ttnn.from_device(empty), np.float32).shape == (0, 4)
    with pytest.raises(ValueError, match="lacks this operation for a tensor with no elements"):
        ttnn.softmax(empty)


@pytest.mark.parametrize(
    ("call", "reason"),
    [
        (lambda t: ttnn.pad(t(33, 32), ((2, 5), (3, 7)), 0.0), "at the front"),
        (lambda t: ttnn.slice(t(33, 65), (1, 1), (20, 400)), "from the start to 65"),
        (lambda t: ttnn.tilize(t(33, 32, layout=ROWS)), "multiples of 32"),
        (lambda t: ttnn.tilize(t(32, 32)), "only tilize row-major"),
        (lambda t: ttnn.untilize(t(32, 32, layout=ROWS)), "only untilize tiled"),
        (lambda t: ttnn.to_layout(t(33, 32), ROWS, ttnn.float32), "cannot change the type"),
        (lambda t: ttnn.clone(t(3, 32, layout=ROWS), dtype=ttnn.float32), "only of a tiled"),
        (lambda t: ttnn.reshard(t(128, 64), HEIGHT), "must be sharded"),
        (lambda t: ttnn.to_memory_config(t(64, 64), ttnn.L1_WIDTH_SHARDED_MEMORY_CONFIG), "spec"),
        (lambda t: ttnn.upsample(t(1, 4, 4, 32), 2), "no padding"),
        (lambda t: ttnn.embedding(t(2, dtype=ttnn.uint8), t(5, 32)), "uint32 or bfloat16"),
    ],
)
def test_what_only_a_card_refuses_draws_a_warning(t, call, reason):
    with pytest.warns(tilewright.CheckWarning, match=reason):
        call(t)
