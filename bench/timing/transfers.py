"""The families that only move data. Each function returns a row's figure in the row's unit.

Where a row gives no coordinates, the cores are those of the benchmark that it came from.
"""

import math
import random
import statistics
from collections.abc import Sequence

import ttnn

from .launch import (
    Core,
    buffer,
    data_movement,
    kernel,
    microseconds,
    noc_coordinates,
    rectangle,
    run,
    tiles,
)
from .rows import Row

MEASURED_GRIDS = {"wormhole": (8, 7), "blackhole": (11, 10)}
"""The workers of the cards behind the noc_* rows, which have fewer than the simulated ones."""

TRACE_EVENT = 86
"""What NoC tracing adds to a call: the rows' 124 cycles for a read, less the read's own cost."""
TRACE_START = 120
"""The rows' 244 cycles until the first read, less those 124."""

BANK_ROWS = (1, 0, 4, 5, 0, 3, 1, 7, 6, 2, 4, 5)
"""For each bank of Wormhole, a row of workers that it reaches by links of its own."""
LEFT_BANKS = 4
"""So many lie left of the workers; the others lie between their two halves."""

RANDOM_PLACEMENTS = 7


def _unicast(
    device: ttnn.Device, row: Row, issuers: Sequence[Core], peers: Sequence[Core]
) -> float:
    size = row.number("bytes_each=#")
    words = noc_coordinates(device, peers)
    places = [x << 16 | y for x, y in zip(words[::2], words[1::2], strict=True)]
    mover = kernel(
        "unicast",
        {core: [index * size, *places] for index, core in enumerate(issuers)},
        data_movement(row.number("noc=#")),
        PEERS=len(peers),
        COUNT=row.number("transactions=#") // len(peers),
        BYTES=size,
        WRITES="write" in row.family,
        WITH_STATE=row.says("with_state"),
    )
    cores = sorted({*issuers, *peers})
    buffers = [buffer(0, cores, 1, page_bytes=size), buffer(1, cores, len(issuers), page_bytes=size)]
    return run(device, [mover], buffers)


def one_to_one(device: ttnn.Device, row: Row) -> float:
    return _unicast(device, row, [(0, 0)], [(0, 1) if row.says("share a row") else (1, 1)])


def fanout(device: ttnn.Device, row: Row) -> float:
    first, *others = rectangle(*MEASURED_GRIDS[row.chip])
    return _unicast(device, row, [first], others)


def row_to_row(device: ttnn.Device, row: Row) -> float:
    cores = rectangle(row.number("row of #"), 1)
    return _unicast(device, row, cores, cores)


def multicast(device: ttnn.Device, row: Row) -> float:
    count, size = row.number("rectangle of #"), row.number("bytes_each=#")
    loopback = row.number("loopback=#")
    side = math.isqrt(count)
    receivers = rectangle(*MEASURED_GRIDS[row.chip]) if loopback else rectangle(side, side)
    sender = (0, 0) if loopback else (side, 0)
    corners = noc_coordinates(device, [receivers[0], receivers[-1]])
    mover = kernel(
        "multicast",
        {sender: []},
        data_movement(row.number("noc=#")),
        **dict(zip(("FIRST_X", "FIRST_Y", "LAST_X", "LAST_Y"), corners, strict=True)),
        RECEIVERS=count,
        LOOPBACK=loopback,
        COUNT=row.number("transactions=#"),
        BYTES=size,
    )
    cores = sorted({sender, *receivers})
    return run(device, [mover], [buffer(index, cores, 1, page_bytes=size) for index in (0, 1)])


def _stream(
    device: ttnn.Device, row: Row, pages: dict[Core, int], count: int, size: int
) -> float:
    """Each core moves `count` pages of `size` bytes, starting at its own."""
    interleaved = row.says("interleaved")
    height = max(pages.values()) + (count if interleaved else 1)
    tensor = ttnn.zeros((height, size // 2), ttnn.bfloat16, ttnn.ROW_MAJOR_LAYOUT, device)
    mover = kernel(
        "dram_two_blocks" if row.says("two blocks in flight") else "dram_stream",
        {core: [tensor.buffer_address(), page] for core, page in pages.items()},
        data_movement(row.number("noc=#")),
        tensor,
        COUNT=count,
        BYTES=size,
        WRITES=row.says("write"),
        INTERLEAVED=interleaved,
    )
    return run(device, [mover], [buffer(0, pages, 2, page_bytes=size)], [tensor])


def read_dram(device: ttnn.Device, row: Row) -> float:
    cores = rectangle(*MEASURED_GRIDS[row.chip]) if row.says("every worker") else [(0, 0)]
    pages = {core: page for page, core in enumerate(cores)}
    return _stream(device, row, pages, row.number("transactions=#"), row.number("bytes_each=#"))


def dram_bandwidth(device: ttnn.Device, row: Row) -> float:
    count, size, total = row.number("^# "), 8192, 2**20
    banks = len(BANK_ROWS)

    def gigabytes_per_second(cores: Sequence[Core]) -> float:
        step = banks if row.says(" 1 channel") else 1
        pages = {core: index * step for index, core in enumerate(cores)}
        cycles = _stream(device, row, pages, total // size, size)
        return count * total / microseconds(cycles) / 1000

    def beside_its_bank(index: int) -> Core:
        """Data moves rightwards on NoC 0, so readers are right of a bank and writers left of it."""
        place, bank = divmod(index, banks)
        in_left_half = (bank < LEFT_BANKS) != row.says("write")
        return place + (0 if in_left_half else 4), BANK_ROWS[bank]

    if row.says("hand-placed") or row.says("beside"):
        return gigabytes_per_second([beside_its_bank(index) for index in range(count)])
    return statistics.median(
        gigabytes_per_second(random.Random(seed).sample(rectangle(8, 8), count))
        for seed in range(RANDOM_PLACEMENTS)
    )


def dram_to_l1(device: ttnn.Device, row: Row) -> float:
    height, width = row.numbers("grid # rows x # columns")
    cores = rectangle(width, height)
    if row.says("block row by row"):
        stride = row.number(r"tensor is \d+ x #")
        rows, columns = row.numbers("its # x # tile block")
        first_pages = [y * rows * stride + x * columns for x, y in cores]
    else:
        rows, columns = 1, row.number("pages #i")
        stride = columns
        first_pages = [index * columns for index in range(len(cores))]
    tensor = tiles(device, len(cores) * rows, columns)
    mover = kernel(
        "dram_traced",
        {
            core: [tensor.buffer_address(), page]
            for core, page in zip(cores, first_pages, strict=True)
        },
        data_movement(row.number("noc=#")),
        tensor,
        ROWS=rows,
        COLUMNS=columns,
        ROW_STRIDE=stride,
        BATCH=row.number("after every #") if row.says("after every") else rows * columns,
        TRACE_START=TRACE_START,
        TRACE_EVENT=TRACE_EVENT,
    )
    return run(device, [mover], [buffer(0, cores, rows * columns)], [tensor])
