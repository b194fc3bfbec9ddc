"""Short ways to describe and launch the kernels of kernels/."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from unittest import mock

import tilewright
import ttnn

Core = tuple[int, int]
"""Logical x and y."""

TILE_BYTES = {ttnn.float32: 4096, ttnn.bfloat16: 2048, ttnn.bfloat8_b: 1088, ttnn.bfloat4_b: 576}


@contextmanager
def opened(chip: str) -> Iterator[ttnn.Device]:
    with mock.patch.dict(os.environ, TILEWRIGHT_CHIP=chip):
        device = ttnn.open_device(device_id=0)
    try:
        yield device
    finally:
        ttnn.close_device(device)


def rectangle(width: int, height: int) -> list[Core]:
    return [(x, y) for y in range(height) for x in range(width)]


def core_set(cores: Iterable[Core]) -> ttnn.CoreRangeSet:
    places = [ttnn.CoreCoord(*core) for core in cores]
    return ttnn.CoreRangeSet([ttnn.CoreRange(place, place) for place in places])


def noc_coordinates(device: ttnn.Device, cores: Iterable[Core]) -> list[int]:
    """The x and y of each core in turn, as a NoC address takes them."""
    places = [device.worker_core_from_logical_core(ttnn.CoreCoord(*core)) for core in cores]
    return [word for place in places for word in (place.x, place.y)]


def tiles(
    device: ttnn.Device, rows: int, columns: int, dtype: ttnn.DataType = ttnn.bfloat16
) -> ttnn.Tensor:
    """A tensor in DRAM of so many tiles."""
    return ttnn.zeros((32 * rows, 32 * columns), dtype, ttnn.TILE_LAYOUT, device)


def buffer(
    index: int,
    cores: Iterable[Core],
    pages: int,
    dtype: ttnn.DataType = ttnn.bfloat16,
    page_bytes: int = 0,
) -> ttnn.CBDescriptor:
    page_bytes = page_bytes or TILE_BYTES[dtype]
    return ttnn.CBDescriptor(
        pages * page_bytes, core_set(cores), [ttnn.CBFormatDescriptor(index, dtype, page_bytes)]
    )


def data_movement(noc: int, processor: int = 0) -> ttnn.DataMovementConfigDescriptor:
    return ttnn.DataMovementConfigDescriptor(
        processor=(ttnn.DataMovementProcessor.RISCV_0, ttnn.DataMovementProcessor.RISCV_1)[
            processor
        ],
        noc=(ttnn.NOC.NOC_0, ttnn.NOC.NOC_1)[noc],
    )


def kernel(
    name: str,
    arguments: Mapping[Core, Sequence[int]],
    config: ttnn.DataMovementConfigDescriptor | ttnn.ComputeConfigDescriptor,
    accessor: ttnn.Tensor | None = None,
    common: Sequence[int] = (),
    **defines: int | str,
) -> ttnn.KernelDescriptor:
    """It runs on the cores of `arguments`. Its compile-time arguments are the accessor's."""
    return ttnn.KernelDescriptor(
        kernel_source=str(Path(__file__).with_name("kernels") / f"{name}.cpp"),
        core_ranges=core_set(arguments),
        compile_time_args=(
            [] if accessor is None else ttnn.TensorAccessorArgs(accessor).get_compile_time_args()
        ),
        defines=[
            (key, value if isinstance(value, str) else f"{value:d}")
            for key, value in defines.items()
        ],
        runtime_args=[(ttnn.CoreCoord(*core), list(words)) for core, words in arguments.items()],
        common_runtime_args=list(common),
        config=config,
    )


def run(
    device: ttnn.Device,
    kernels: Sequence[ttnn.KernelDescriptor],
    buffers: Sequence[ttnn.CBDescriptor],
    tensors: Sequence[ttnn.Tensor] = (),
    semaphores: Sequence[ttnn.SemaphoreDescriptor] = (),
) -> int:
    """Returns the cycles of the launch."""
    unused = [tiles(device, 1, 1) for _ in range(2 - len(tensors))]  # It wants at least two.
    program = ttnn.ProgramDescriptor(list(kernels), list(semaphores), list(buffers))
    # The kernels make the calls of the releases with which the figures were measured, and like
    # those benchmarks they move whatever L1 holds.
    with tilewright.checks(card="off", unwritten="off", unpopped="off", repeated_block="off"):
        ttnn.generic_op([*unused, *tensors], program)
    return tilewright.last_run().cycles


def microseconds(cycles: float) -> float:
    """On the chip of the latest launch."""
    report = tilewright.last_run()
    return 1e6 * cycles * report.seconds / report.cycles
