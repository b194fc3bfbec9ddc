"""Program configs and shards. Operands are -1, 0 or 1, so sums are exact in any order."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from shard_configs import cores

import tilewright
import ttnn
from operands import Maker, check

SIGNS = {"low": -1.0, "high": 2.0, "whole": True}
ROW_MAJOR, COL_MAJOR = ttnn.ShardOrientation.ROW_MAJOR, ttnn.ShardOrientation.COL_MAJOR
HEIGHT, WIDTH, BLOCK = (
    ttnn.L1_HEIGHT_SHARDED_MEMORY_CONFIG,
    ttnn.L1_WIDTH_SHARDED_MEMORY_CONFIG,
    ttnn.L1_BLOCK_SHARDED_MEMORY_CONFIG,
)


def shards(kind, grid, shape, orientation=ROW_MAJOR, space=ttnn.BufferType.L1):
    spec = ttnn.ShardSpec(cores(*grid), shape, orientation)
    return ttnn.MemoryConfig(kind.memory_layout, space, spec)


def signs(device, *shape, memory=None, dtype=ttnn.bfloat16):
    make = Maker(device, dtype, layout=ttnn.TILE_LAYOUT, memory_config=memory)
    make.generator.manual_seed(sum(shape))
    return make(*shape, **SIGNS)


def blocks(grid, depth, per_core, subblock=(1, 1), **more):
    return {
        "compute_with_storage_grid_size": grid,
        "in0_block_w": depth,
        "per_core_M": per_core[0],
        "per_core_N": per_core[1],
        "out_subblock_h": subblock[0],
        "out_subblock_w": subblock[1],
    } | more


def in_2d(*sizes, transpose_mcast=False, **more):
    settings = blocks(*sizes, transpose_mcast=transpose_mcast, **more)
    return ttnn.MatmulMultiCoreReuseMultiCastProgramConfig(**settings)


def in_1d(*sizes, mcast_in0, **more):
    settings = blocks(*sizes, mcast_in0=mcast_in0, fuse_batch=True, **more)
    return ttnn.MatmulMultiCoreReuseMultiCast1DProgramConfig(**settings)


def placement(tensor):
    spec = tensor.memory_config().shard_spec
    size = spec.grid.bounding_box().grid_size()
    return spec.grid.num_cores(), (size.x, size.y), tuple(spec.shape), spec.orientation


@settings(max_examples=12)
@given(st.data())
def test_any_valid_config_gives_the_product(data):
    """The result's edges may cut a core's part, a block or a subblock short, or to nothing."""

    def pick(*choices):
        return data.draw(st.sampled_from(choices))

    device = ttnn.open_device()
    kind = pick("2d", "transposed", "in0", "in1")
    subblock = pick((1, 1), (2, 1), (1, 3), (2, 2))
    block = [side * pick(1, 2) for side in subblock]
    per_core = [side * pick(1, 2) for side in block]
    parts = {"in0": (1, 5), "in1": (5, 1)}.get(kind, (3, 2))
    m, n = (data.draw(st.integers(1, 32 * a * b)) for a, b in zip(per_core, parts, strict=True))
    depth = pick(1, 2)
    k = 32 * depth * pick(1, 2, 3) - pick(0, 7)
    sizes = (3, 3), depth, per_core, subblock
    more = {"out_block_h": block[0], "out_block_w": block[1]}
    more["fused_activation"] = pick(None, ttnn.UnaryOpType.RELU, ttnn.UnaryOpType.ABS)
    if kind in ("in0", "in1"):
        config = in_1d(*sizes, mcast_in0=kind == "in0", **more)
    else:
        config = in_2d(*sizes, transpose_mcast=kind == "transposed", **more)
    compute = ttnn.WormholeComputeKernelConfig(
        math_fidelity=ttnn.MathFidelity.LoFi,
        packer_l1_acc=pick(False, True),
        fp32_dest_acc_en=pick(False, True),
    )
    with tilewright.checks(card="off"):
        check(
            ttnn.linear,
            signs(device, m, k),
            signs(device, k, n),
            bias=pick(None, signs(device, 1, n)),
            program_config=config,
            compute_kernel_config=compute,
            memory_config=pick(None, {"in0": WIDTH, "in1": HEIGHT}.get(kind, BLOCK)),
            atol=0,
        )


@pytest.mark.parametrize("orientation", [ROW_MAJOR, COL_MAJOR])
def test_block_shards_take_turns_to_send(device, orientation):
    grid = (3, 2) if orientation == ROW_MAJOR else (2, 3)
    a = signs(device, 2, 64, 384, memory=shards(BLOCK, grid, (64, 128), orientation))
    config = in_2d(grid, 2, (2, 2), (2, 2), transpose_mcast=orientation == COL_MAJOR)
    b, bias = signs(device, 384, 100), signs(device, 100)
    result = check(ttnn.linear, a, b, bias=bias, program_config=config, memory_config=BLOCK)
    assert placement(result) == (4, (2, 2), (64, 64), orientation)


def test_width_shards_send_to_a_ragged_grid(chip):
    device = ttnn.open_device()
    a = signs(device, 32, 256, memory=shards(WIDTH, (4, 2), (32, 32)))
    config = in_1d((4, 2), 1, (1, 2), (1, 2), mcast_in0=True)
    result = check(
        ttnn.matmul, a, signs(device, 256, 300), program_config=config, memory_config=WIDTH
    )
    assert placement(result) == (5, (4, 2), (32, 64), ROW_MAJOR)


def test_heads_in_alike_shards_are_used_in_place(device):
    a = signs(device, 2, 4, 64, 32, memory=shards(HEIGHT, (2, 2), (128, 32), COL_MAJOR))
    b = signs(device, 2, 4, 32, 64, memory=shards(HEIGHT, (2, 2), (64, 64), COL_MAJOR))
    config = ttnn.MatmulMultiCoreReuseProgramConfig(**blocks((2, 2), 1, (4, 2), (2, 2)))
    result = check(ttnn.matmul, a, b, program_config=config, memory_config=HEIGHT)
    assert placement(result) == (4, (2, 2), (128, 64), COL_MAJOR)
    assert tilewright.last_run().l1_bytes < 3 * 2048  # Nothing but the shards holds a block.


def test_more_matrices_than_cores(device):
    config = ttnn.MatmulMultiCoreReuseProgramConfig(**blocks((2, 2), 1, (1, 2)))
    check(ttnn.matmul, signs(device, 5, 40, 70), signs(device, 5, 70, 50), program_config=config)


def test_weights_in_dram_shards_have_a_core_for_each_bank(chip):
    device = ttnn.open_device()
    banks = device.dram_grid_size().x
    a = signs(device, 32, 256, memory=shards(WIDTH, (4, 1), (32, 64)))
    in_banks = shards(WIDTH, (banks, 1), (256, 64), space=ttnn.BufferType.DRAM)
    b = signs(device, 256, 64 * banks, memory=in_banks)
    config = ttnn.MatmulMultiCoreReuseMultiCastDRAMShardedProgramConfig(
        in0_block_w=2, per_core_M=1, per_core_N=banks // 2
    )
    result = check(ttnn.matmul, a, b, program_config=config, memory_config=WIDTH)
    assert placement(result) == (4, (4, 1), (32, 16 * banks), ROW_MAJOR)


@pytest.mark.parametrize(
    ("rows", "a", "keywords", "expected"),
    [
        (256, None, {"memory_config": HEIGHT}, (8, (8, 1), (32, 256))),
        (256, None, {"memory_config": WIDTH}, (8, (8, 1), (256, 32))),
        (256, None, {"memory_config": BLOCK}, (1, (1, 1), (256, 256))),
        (
            256,
            None,
            {"memory_config": BLOCK, "core_grid": ttnn.CoreGrid(x=4, y=4)},
            (16, (4, 4), (64, 64)),
        ),
        (256, (BLOCK, (4, 4), (64, 128)), {"memory_config": BLOCK}, (16, (4, 4), (64, 64))),
        (256, (HEIGHT, (4, 2), (32, 512)), {"memory_config": HEIGHT}, (8, (4, 2), (32, 256))),
        (32, (WIDTH, (4, 2), (32, 64)), {"memory_config": WIDTH}, (8, (4, 2), (32, 32))),
    ],
)
def test_without_a_config_the_shards_are_those_of_ttnn(device, rows, a, keywords, expected):
    """They were read from ttnn 0.81.1."""
    left = signs(device, rows, 512, memory=a and shards(*a))
    result = check(ttnn.matmul, left, signs(device, 512, 256), **keywords)
    assert placement(result)[:3] == expected


def test_the_config_overrides_the_shards_that_are_asked_for(device):
    a = signs(device, 64, 64, memory=shards(BLOCK, (2, 2), (32, 32)))
    config = in_2d((2, 2), 1, (1, 3))
    result = check(
        ttnn.matmul,
        a,
        signs(device, 64, 192),
        program_config=config,
        memory_config=a.memory_config(),
    )
    assert placement(result)[2] == (32, 96)


def test_a_config_changes_the_cycles(device):
    a, b = signs(device, 256, 512), signs(device, 512, 256)

    def cycles(config):
        ttnn.matmul(a, b, program_config=config)
        return tilewright.last_run().cycles

    good = cycles(in_2d((2, 2), 4, (4, 4), (2, 4)))
    assert cycles(in_2d((2, 2), 4, (4, 4), (1, 1))) > 1.2 * good
    assert cycles(in_2d((2, 2), 1, (4, 4), (2, 4))) > 1.2 * good
    assert cycles(in_2d((1, 1), 4, (8, 8), (2, 4))) > 1.2 * good


def test_untilize_out(device):
    config = in_1d((2, 1), 1, (1, 1), mcast_in0=True, untilize_out=True)
    result = check(ttnn.matmul, signs(device, 32, 64), signs(device, 64, 64), program_config=config)
    assert result.layout == ttnn.ROW_MAJOR_LAYOUT


@pytest.mark.parametrize(("m", "n"), [(70, 300), (300, 70)])
def test_minimal_matmul_cuts_its_blocks_short(device, m, n):
    config = ttnn.MinimalMatmulConfig(
        M_block_size=2,
        K_block_size=3,
        N_block_size=4,
        subblock_w=2,
        compute_with_storage_grid_size=(2, 3),
    )
    a, b, bias = signs(device, m, 200), signs(device, 200, n), signs(device, 1, n)
    check(ttnn.experimental.minimal_matmul, a, b, bias_tensor=bias, config=config)
    assert tilewright.last_run().nodes == 6


@pytest.mark.parametrize(
    ("config", "message"),
    [
        (in_2d((2, 2), 3, (2, 2)), "'in0_block_w' must be a divisor of K in tiles, which is 4"),
        (in_2d((2, 2), 0, (2, 2)), "'in0_block_w' must be from 1"),
        (in_2d((2, 2), 1, (2, 2), (1, 3)), "'out_subblock_w' must be a divisor of per_core_N"),
        (in_2d((2, 2), 1, (4, 4), (4, 4)), "does not fit DST, which holds 8"),
        (in_2d((2, 2), 1, (1, 2)), "needs 2 x 4 cores, and the grid has 2 x 2"),
        (in_2d((20, 2), 1, (2, 2)), "the grid must be from 1 x 1"),
        (in_2d((2, 2), 4, (256, 256)), "L1"),
        (in_1d((2, 2), 1, (1, 4), mcast_in0=True), "'per_core_M' must be all of the result's"),
        (in_1d((2, 2), 1, (4, 1), mcast_in0=False, gather_in0=True), "lacks 'gather_in0'"),
    ],
)
def test_a_bad_config_is_refused(device, config, message):
    a = signs(device, 128, 128)
    with pytest.raises(tilewright.Error, match=message):
        ttnn.matmul(a, a, program_config=config)


def test_shards_that_do_not_suit_the_config_draw_a_warning(device):
    a = signs(device, 64, 64, memory=shards(WIDTH, (2, 1), (64, 32)))
    with pytest.warns(tilewright.CheckWarning, match="A cannot be"):
        check(ttnn.matmul, a, signs(device, 64, 64), program_config=in_2d((2, 2), 1, (1, 1)))
