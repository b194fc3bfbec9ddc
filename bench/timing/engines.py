"""The families that time the compute engines of one core."""

import warnings

import tilewright
import ttnn

from .launch import buffer, data_movement, kernel, microseconds, run, tiles
from .rows import Row

CORE = (0, 0)
ITERATIONS = 128
MATH = "TRISC_1"

SFPU_CALLS = {
    "exp": ("exp_tile_init()", "exp_tile(tile)"),
    "recip": ("recip_tile_init()", "recip_tile(tile)"),
    "sqrt": ("sqrt_tile_init()", "sqrt_tile(tile)"),
    "rsqrt": ("rsqrt_tile_init()", "rsqrt_tile(tile)"),
    "gelu (fast)": ("gelu_tile_init<true>()", "gelu_tile<true>(tile)"),
    "gelu LUT form": ("gelu_tile_init<true>()", "gelu_tile<true>(tile)"),
    "gelu accurate": ("gelu_tile_init<false>()", "gelu_tile<false>(tile)"),
    "relu_max": ("relu_max_tile_init()", "relu_max_tile(tile, kOne)"),
    "hardsigmoid": ("hardsigmoid_tile_init()", "hardsigmoid_tile(tile)"),
    "softplus": ("softplus_tile_init()", "softplus_tile(tile, kOne, kOne, kTwenty)"),
}
"""The init and the call of each operation, by the first words of a row's configuration."""

FPU_CALLS = {
    "copy_tile": ("copy_tile_init(0)", "copy_tile(0, tile, tile)"),
    "add_tiles": ("add_tiles_init(0, 1)", "add_tiles(0, 1, tile, tile, tile)"),
    "mul_tiles HiFi4": ("mul_tiles_init(0, 1)", "mul_tiles(0, 1, tile, tile, tile)"),
    "column-broadcast subtract": (
        "sub_bcast_cols_init_short(0, 1)",
        "sub_tiles_bcast_cols(0, 1, tile, 0, tile)",
    ),
    "column-broadcast multiply HiFi4": (
        "mul_bcast_cols_init_short(0, 1)",
        "mul_tiles_bcast_cols(0, 1, tile, 0, tile)",
    ),
} | {
    f"row reduce {pool.lower()} (per input tile)": (
        f"reduce_init<PoolType::{pool}, ReduceDim::REDUCE_ROW>(0, 1, 16)",
        f"reduce_tile<PoolType::{pool}, ReduceDim::REDUCE_ROW>(0, 1, tile, 0, 0)",
    )
    for pool in ("MAX", "SUM")
}

NOTHING = "(void)0"


def run_compute(
    device: ttnn.Device,
    row: Row,
    name: str,
    feeds: tuple[tuple[int, int], tuple[int, int]],
    capacities: dict[int, int],
    **defines: int | str,
) -> None:
    """Runs a compute kernel with buffers of the given numbers of tiles.

    A reader supplies buffers 0 and 1 as `feeds` says: so many blocks of so many tiles.
    """
    dtype = ttnn.float32 if row.says("fp32 tiles") else ttnn.bfloat16
    (blocks_0, tiles_0), (blocks_1, tiles_1) = feeds
    source = tiles(device, 1, blocks_0 * tiles_0 + blocks_1 * tiles_1, dtype)
    reader = kernel(
        "read_blocks",
        {CORE: [source.buffer_address()]},
        data_movement(noc=0),
        source,
        BLOCKS_0=blocks_0,
        TILES_0=tiles_0,
        BLOCKS_1=blocks_1,
        TILES_1=tiles_1,
    )
    config = ttnn.ComputeConfigDescriptor(
        fp32_dest_acc_en=row.says("fp32 DST"), dst_full_sync_en=row.says("full sync")
    )
    buffers = [buffer(index, [CORE], pages, dtype) for index, pages in capacities.items()]
    compute = kernel(name, {CORE: []}, config, None, (), **defines)
    with warnings.catch_warnings():  # The measured float32 loop lost those bits too.
        warnings.filterwarnings("ignore", "(?s).*passes through SrcA")
        run(device, [reader, compute], buffers, [source])


def zone(name: str = "timed", processor: str | None = None) -> int:
    """The cycles of a zone of the latest launch: on one processor, or else on the slowest."""
    return max(
        each.cycles
        for each in tilewright.last_run().zones
        if each.name == name and processor in (None, each.processor)
    )


def _operation(row: Row) -> str:
    return row.configuration.split(";")[0]


def copy_pack(device: ttnn.Device, row: Row) -> float:
    count = row.number("reserve # tiles")
    run_compute(
        device,
        row,
        "copy_pack",
        ((1, count), (0, 0)),
        {0: count, 1: 2 * count},
        TILES=count,
        SECTION=row.number("sections of #"),
        ITERATIONS=ITERATIONS,
    )
    return microseconds(zone() / ITERATIONS)


def _tile_loop(
    device: ttnn.Device, row: Row, fpu: tuple[str, str], sfpu: tuple[str, str] = (NOTHING, NOTHING)
) -> float:
    """Math's microseconds for each tile."""
    count, reduces = row.number("# tiles per iteration"), row.says("reduce")
    run_compute(
        device,
        row,
        "tile_loop",
        ((1, count), (1, count)),
        dict.fromkeys((0, 1, 16), count),
        INIT=f"{fpu[0]}; {sfpu[0]}",
        FPU_CALL=fpu[1],
        SFPU_CALL=sfpu[1],
        UNINIT="reduce_uninit()" if reduces else NOTHING,
        TILES=count,
        PACKS=1 if reduces else count,
        ITERATIONS=ITERATIONS,
    )
    return microseconds(zone(processor=MATH) / ITERATIONS / count)


def _one_engine(
    device: ttnn.Device,
    row: Row,
    init: str = NOTHING,
    math: str = NOTHING,
    pack: str = NOTHING,
    loops: int = 16,
    count: int = 8,
) -> float:
    """The cycles for each call."""
    run_compute(
        device,
        row,
        "one_engine",
        ((1, count), (0, 0)),
        dict.fromkeys((0, 1, 16), count),
        INIT=init,
        MATH_CALL=math,
        PACK_CALL=pack,
        LOOPS=loops,
        TILES=count,
    )
    return zone("math" if pack == NOTHING else "pack") / loops / count


def pipeline(device: ttnn.Device, row: Row) -> float:
    return _tile_loop(device, row, FPU_CALLS[_operation(row)])


def sfpu(device: ttnn.Device, row: Row) -> float:
    calls, copy = SFPU_CALLS[_operation(row)], FPU_CALLS["copy_tile"]
    if row.says("math thread alone"):
        return _one_engine(device, row, *calls)
    return _tile_loop(device, row, copy, calls) - _tile_loop(device, row, copy)


def sfpu_loop(device: ttnn.Device, row: Row) -> float:
    loops, count = row.numbers("# loops x # tiles")
    init, call = SFPU_CALLS[_operation(row)]
    return loops * count * _one_engine(device, row, init, call, loops=loops, count=count)


def isolated(device: ttnn.Device, row: Row) -> float:
    if row.says("unpack engine"):  # Math takes a copy faster than unpack can offer it.
        return microseconds(_one_engine(device, row, math=FPU_CALLS["copy_tile"][1]))
    return microseconds(_one_engine(device, row, pack="pack_tile<true>(tile, 16, tile)"))


def accumulate(device: ttnn.Device, row: Row) -> float:
    blocks, count = row.numbers("plus # blocks of # tiles")
    streamed = row.says("each block is read")
    run_compute(
        device,
        row,
        "accumulate",
        ((1, count), (blocks if streamed else 1, count)),
        {0: count, 1: row.number("CB depth #") * count, 16: count},
        BLOCKS=blocks,
        TILES=count,
        STREAMED=streamed,
        IN_DST=row.says("dest_reuse"),
    )
    return microseconds(zone())
