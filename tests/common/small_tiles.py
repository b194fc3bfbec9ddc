"""Runs TT-Lang on tensors with small tiles. An operand is an array and the size of its tiles."""

import numpy as np

import ttl
import ttnn
from harness import download, upload

SIZES = [(height, width) for width in (32, 16) for height in (32, 16, 8, 4, 2, 1)]
SMALL = SIZES[1:]


def name_of(tile):
    return f"{tile[0]}x{tile[1]}"


def whole_numbers(tile, tiles=(2, 3), seed=0, bound=3):
    """Small enough that sums and products of them are exact."""
    shape = tiles[0] * tile[0], tiles[1] * tile[1]
    return np.random.default_rng(seed).integers(-bound, bound + 1, shape).astype(float)


def in_tiles(array, tile, device, dtype=ttnn.bfloat16, **keywords):
    return upload(array, device, dtype, tile=ttnn.Tile(tile), **keywords)


def block_of(tensor):
    rows, columns = tensor.tile.tile_shape
    return tensor.padded_shape[-2] // rows, tensor.padded_shape[-1] // columns


def run_on_blocks(body, operands, results, dtype=ttnn.bfloat16, **settings):
    """`body` gets a waited block for each operand, and then the buffer of each result.

    A result is a block's shape and its tile. `dtype` may be a list, for operands and results.
    """
    device = ttnn.open_device()
    types = dtype if isinstance(dtype, list) else [dtype] * (len(operands) + len(results))
    empty = [(np.full(np.multiply(shape, tile), 77.0), tile) for shape, tile in results]
    tensors = [
        in_tiles(*each, device, kind) for each, kind in zip([*operands, *empty], types, strict=True)
    ]

    @ttl.operation(grid=(1, 1), **settings)
    def operation(sources, targets):
        feeds = [ttl.make_dataflow_buffer_like(each, block_of(each), 1) for each in sources]
        drains = [ttl.make_dataflow_buffer_like(each, block_of(each), 1) for each in targets]

        @ttl.datamovement()
        def read():
            for source, feed in zip(sources, feeds, strict=True):
                with feed.reserve() as block:
                    ttl.copy(source[:, :], block).wait()

        @ttl.compute()
        def compute():
            blocks = [feed.wait() for feed in feeds]
            body(*blocks, *drains)
            for block in blocks:
                block.pop()

        @ttl.datamovement()
        def write():
            for target, drain in zip(targets, drains, strict=True):
                with drain.wait() as block:
                    ttl.copy(block, target[:, :]).wait()

    operation(tensors[: len(operands)], tensors[len(operands) :])
    return [download(each) for each in tensors[len(operands) :]]


def evaluate_all(functions, operands, results, dtype=ttnn.bfloat16, **settings):
    """Each function of the operands' blocks gives one result."""

    def body(*arguments):
        for function, drain in zip(functions, arguments[len(operands) :], strict=True):
            with drain.reserve() as block:
                block.store(function(*arguments[: len(operands)]))

    return run_on_blocks(body, operands, results, dtype, **settings)
