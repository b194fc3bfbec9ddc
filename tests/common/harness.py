"""Runs a compute kernel between a reader and a writer, so that tests need state only the middle."""

import contextlib
import inspect
import os
import subprocess
import sys

import ml_dtypes
import numpy as np
import pytest

import tilewright
import ttl
import ttnn


def column(number):
    """How a diagnostic gives the column of a call on the host. Python 3.10 does not know it."""
    return f":{number}" if sys.version_info >= (3, 11) else ""


def bf16(values):
    """Rounded to bfloat16, as float64."""
    return np.asarray(values).astype(ml_dtypes.bfloat16).astype(np.float64)


def data(tiles, seed=0, low=-1.0, high=1.0):
    """Distinct values that both formats hold exactly; the last two extents count tiles."""
    shape = (*tiles[:-2], 32 * tiles[-2], 32 * tiles[-1])
    return bf16(np.random.default_rng(seed).uniform(low, high, shape))


def integers(tiles, seed=0, bound=2):
    """Small enough that sums and products of them are exact."""
    return np.round(data(tiles, seed, -bound - 0.49, bound + 0.49))


def tiles_of(array):
    return (*tuple(array.shape)[:-2], array.shape[-2] // 32, array.shape[-1] // 32)


def upload(array, device, dtype=ttnn.bfloat16, **keywords):
    return ttnn.from_numpy(array, dtype=dtype, layout=ttnn.TILE_LAYOUT, device=device, **keywords)


def download(tensor):
    return ttnn.to_numpy(tensor, np.float64)


def run_kernel(body, inputs, shape, dtype=ttnn.bfloat16, *, results=1, depth=1, **settings):
    """Runs `body(*input_buffers, output_buffer)` as the compute kernel.

    Each input is a list of blocks; they are sent in turns. Returns the blocks that it pushes.
    """
    device = ttnn.open_device()
    types = dtype if isinstance(dtype, list) else [dtype] * (len(inputs) + 1)
    sources = [upload(np.stack(x), device, t) for x, t in zip(inputs, types, strict=False)]
    unwritten = np.nan if "FLOAT" in types[-1].name else 77
    output = upload(np.full((results, *data(shape).shape), unwritten), device, types[-1])

    @ttl.operation(grid=(1, 1), **settings)
    def operation(sources, output):
        feeds = [
            ttl.make_dataflow_buffer_like(x, tiles_of(x)[1:], block_count=depth) for x in sources
        ]
        drain = ttl.make_dataflow_buffer_like(output, shape, block_count=depth)

        @ttl.compute()
        def compute():
            body(*feeds, drain)

        @ttl.datamovement()
        def read():
            for turn in range(max([x.shape[0] for x in sources], default=0)):
                for source, feed in zip(sources, feeds, strict=True):
                    if turn < source.shape[0]:
                        with feed.reserve() as block:
                            ttl.copy(source[(turn, *[slice(None)] * len(feed.shape))], block).wait()

        @ttl.datamovement()
        def write():
            for turn in range(results):
                with drain.wait() as block:
                    ttl.copy(block, output[(turn, *[slice(None)] * len(shape))]).wait()

    operation(sources, output)
    return download(output)


def evaluate(function, *inputs, shape=None, dtype=ttnn.bfloat16, **settings):
    """`function` of one block of each input."""

    def body(*buffers):
        blocks = [feed.wait() for feed in buffers[:-1]]
        with buffers[-1].reserve() as result:
            result.store(function(*blocks))
        for block in blocks:
            block.pop()

    shape = shape or tiles_of(inputs[0])
    return run_kernel(body, [[x] for x in inputs], shape, dtype, **settings)[0]


def compute_source():
    return tilewright.last_run().sources["compute"]


@contextlib.contextmanager
def fails_at(marker, *phrases, kind=tilewright.Error):
    """The error must point at the line of the calling test that ends in `# marker`."""
    frame = inspect.stack(0)[2].frame
    lines, first = inspect.getsourcelines(frame)
    (number,) = [first + i for i, line in enumerate(lines) if line.rstrip().endswith(f"# {marker}")]
    with pytest.raises(kind) as caught:
        yield caught
    text = str(caught.value)
    assert isinstance(caught.value, tilewright.Error)
    assert text.startswith(f"{frame.f_code.co_filename}:{number}:"), text
    prose = "\n".join(line for line in text.splitlines() if " | " not in line[:8])
    for phrase in phrases:
        assert phrase in prose, text


def run_script(path, *arguments, **variables):
    return subprocess.run(
        [sys.executable, path, *arguments],
        env=os.environ | variables,
        capture_output=True,
        text=True,
        timeout=300,
        check=False,
    )
