"""The matmul families: on one core, and on the grid as ttnn's 2D multicast program does it."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

import tilewright
import ttnn

from .engines import MATH, run_compute, zone
from .launch import (
    TILE_BYTES,
    Core,
    buffer,
    core_set,
    data_movement,
    kernel,
    microseconds,
    noc_coordinates,
    rectangle,
    run,
)
from .rows import Row

LAUNCH_GAP_MICROSECONDS = 3.0
"""Between two launches, as the host times them. It is part of no launch's cycles."""

FORMATS = {"bf16": ttnn.bfloat16, "bfp8_b": ttnn.bfloat8_b, "bfp4_b": ttnn.bfloat4_b}


def _one_core(device: ttnn.Device, row: Row, m: int, n: int, k: int) -> None:
    steps = 1 if row.says("per K step wait") else k
    run_compute(
        device,
        row,
        "matmul_one_core",
        ((k, m), (k, n)),
        {0: max(steps, 2) * m, 1: max(steps, 2) * n, 16: m * n},
        MT=m,
        NT=n,
        KT=k,
        STEPS=steps,
        SUB_M=min(m, 2),
        SUB_N=min(n, 4),
        BY_TILES=row.says("matmul_tiles"),
        RESIDENT=row.says("resident"),
    )


def one_core(device: ttnn.Device, row: Row) -> float:
    _one_core(device, row, *row.numbers("mt=# nt=# kt=#"))
    return microseconds(zone())


def utilisation(device: ttnn.Device, row: Row) -> float:
    m, n, k = row.numbers("#x# output tiles; kt=#")
    _one_core(device, row, m, n, k)
    return 100 * row.number("# cycles per tile product") * m * n * k / zone(processor=MATH)


@dataclass(frozen=True)
class GridMatmul:
    """Sizes are in tiles, as rows and columns."""

    grid: tuple[int, int]
    """Its width and height."""
    block: tuple[int, int]
    block_k: int
    subblock: tuple[int, int]
    dtype: ttnn.DataType = ttnn.bfloat16
    fidelity: ttnn.MathFidelity = ttnn.MathFidelity.HiFi4
    sharded: bool = False
    """A and the output are block-sharded in L1, not interleaved in DRAM."""
    multicast: bool = True

    def _tensor(
        self, device: ttnn.Device, values: NDArray[np.float32], sharded: bool
    ) -> ttnn.Tensor:
        memory = ttnn.DRAM_MEMORY_CONFIG
        if sharded:
            cores = ttnn.CoreGrid(x=self.grid[0], y=self.grid[1])
            memory = ttnn.create_sharded_memory_config(
                values.shape, cores, ttnn.ShardStrategy.BLOCK
            )
        return ttnn.from_numpy(
            values, self.dtype, layout=ttnn.TILE_LAYOUT, device=device, memory_config=memory
        )

    def _noc(self, operand: int, core: Core) -> int:
        """As in ttnn: B has the better NoC for reading DRAM, and A the other one.

        Cores that only receive swap them in the right half, so that the output leaves on both.
        """
        x, y = core
        swapped = self.multicast and not self.sharded and y > 0 and x > self.grid[0] // 2
        return int((operand == 0) != swapped)

    def run(
        self, device: ttnn.Device, a: NDArray[np.float32], b: NDArray[np.float32]
    ) -> tuple[int, ttnn.Tensor]:
        """Returns the cycles and the product."""
        width, height = self.grid
        cores = rectangle(width, height)
        zeros = np.zeros((a.shape[0], b.shape[1]), np.float32)
        operands = self._tensor(device, a, self.sharded), self._tensor(device, b, False)
        output = self._tensor(device, zeros, self.sharded)
        (block_m, block_n), (sub_m, sub_n) = self.block, self.subblock
        sizes = {
            "CORE_M": a.shape[0] // 32 // height,
            "CORE_N": b.shape[1] // 32 // width,
            "K_BLOCKS": a.shape[1] // 32 // self.block_k,
            "BLOCK_M": block_m,
            "BLOCK_N": block_n,
            "BLOCK_K": self.block_k,
            "SUB_M": sub_m,
            "SUB_N": sub_n,
        }
        config = ttnn.ComputeConfigDescriptor(math_fidelity=self.fidelity)
        kernels = [kernel("matmul_grid", dict.fromkeys(cores, ()), config, None, (), **sizes)]
        for operand, tensor in enumerate(operands):
            other_axis = 1 - operand
            lines = {
                core: noc_coordinates(
                    device, [peer for peer in cores if peer[other_axis] == core[other_axis]]
                )
                for core in cores
            }
            for noc in {self._noc(operand, core) for core in cores}:
                mover = kernel(
                    "matmul_operand",
                    {core: lines[core] for core in cores if self._noc(operand, core) == noc},
                    data_movement(noc, processor=other_axis),
                    operands[1],
                    [tensor.buffer_address(), output.buffer_address()],
                    **sizes,
                    OPERAND=operand,
                    GRID_X=width,
                    GRID_Y=height,
                    TILE_BYTES=TILE_BYTES[self.dtype],
                    SHARDED=self.sharded,
                    MULTICAST=self.multicast,
                )
                kernels.append(mover)
        buffers = [
            buffer(0, cores, 2 * block_m * self.block_k, self.dtype),
            buffer(1, cores, 2 * self.block_k * block_n, self.dtype),
            ttnn.cb_descriptor_from_sharded_tensor(16, output)
            if self.sharded
            else buffer(16, cores, block_m * block_n, self.dtype),
            buffer(24, cores, block_m * block_n),
        ]
        semaphores = [
            ttnn.SemaphoreDescriptor(id=index, core_ranges=core_set(cores), initial_value=value)
            for index, value in enumerate((0, 0, 0, 0, 1))
        ]
        return run(device, kernels, buffers, [*operands, output], semaphores), output

    def run_library(
        self, device: ttnn.Device, a: NDArray[np.float32], b: NDArray[np.float32]
    ) -> tuple[int, ttnn.Tensor]:
        """The same through our `ttnn.matmul`, with the program config that says the same."""
        width, height = self.grid
        config = ttnn.MatmulMultiCoreReuseMultiCastProgramConfig(
            compute_with_storage_grid_size=self.grid,
            in0_block_w=self.block_k,
            out_subblock_h=self.subblock[0],
            out_subblock_w=self.subblock[1],
            out_block_h=self.block[0],
            out_block_w=self.block[1],
            per_core_M=a.shape[0] // 32 // height,
            per_core_N=b.shape[1] // 32 // width,
            transpose_mcast=False,
        )
        product = ttnn.matmul(
            self._tensor(device, a, self.sharded),
            self._tensor(device, b, False),
            program_config=config,
            compute_kernel_config=ttnn.WormholeComputeKernelConfig(
                math_fidelity=self.fidelity, packer_l1_acc=True
            ),
            memory_config=ttnn.L1_BLOCK_SHARDED_MEMORY_CONFIG if self.sharded else None,
        )
        return tilewright.last_run().cycles, product


def grid(device: ttnn.Device, row: Row, through_library: bool = False) -> float:
    m, k, n = row.numbers("M=# K=# N=#")
    width, height = row.numbers("grid #(?: columns )?x ?#")
    block_m, block_n = row.numbers("out block #x#")
    sharded = row.says("block-sharded")
    if row.says("subblock"):
        sub_m, sub_n = row.numbers("subblock #x#")
    elif sharded:  # The output is packed in place, so subblocks must be whole rows or part of one.
        sub_n = min(block_n, 8)
        sub_m = min(block_m, 8 // sub_n)
    else:
        sub_m, sub_n = 4, 2
    data_format, fidelity = row.configuration.split("; ")[1].split()
    matmul = GridMatmul(
        (width, height),
        (block_m, block_n),
        row.number("in0_block_w=#"),
        (sub_m, sub_n),
        FORMATS[data_format],
        getattr(ttnn.MathFidelity, fidelity),
        sharded,
    )
    launch = matmul.run_library if through_library else matmul.run
    cycles, _ = launch(device, np.ones((m, k), np.float32), np.ones((k, n), np.float32))
    return 1000 * (microseconds(cycles) + LAUNCH_GAP_MICROSECONDS)
