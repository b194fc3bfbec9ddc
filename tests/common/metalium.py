"""Runs hand-written kernels through `ttnn.generic_op`.

    out = tensor(device, np.zeros((1, 8), np.uint32))
    run([out], reader("noc_async_write(..., t0.get_noc_addr(0), 32); ..."), cbs=[cb(0)])

A kernel is the body of `kernel_main`. In a data-movement kernel `t0`, `t1`, ... are accessors of
the launch's tensors, and in any kernel `x` and `y` are the core's logical coordinates. Cores are
a pair (x, y), a list of pairs, or `grid(columns, rows)`; the default is (0, 0).
"""

import re
from contextlib import contextmanager

import pytest

import tilewright
import ttnn

COMPUTE_HEADERS = ("common", "eltwise_binary", "matmul", "tile_move_copy")


def grid(columns, rows=1):
    return [(x, y) for y in range(rows) for x in range(columns)]


def core_set(cores):
    cores = [ttnn.CoreCoord(*core) for core in ([cores] if isinstance(cores, tuple) else cores)]
    each = ttnn.CoreRangeSet([ttnn.CoreRange(core, core) for core in cores])
    return each.merge(each)


def tensor(device, array, layout=ttnn.ROW_MAJOR_LAYOUT, **options):
    """A page is a row, unless the layout is `ttnn.TILE_LAYOUT`."""
    return ttnn.from_numpy(array, layout=layout, device=device, **options)


def cb(index, pages=1, cores=(0, 0), dtype=ttnn.bfloat16, page_size=None, tile=(32, 32)):
    """Several indices, as a list, share one allocation."""
    size = page_size or ttnn.Tile(tile).get_tile_size(dtype)
    indices = index if isinstance(index, list) else [index]
    formats = [
        ttnn.CBFormatDescriptor(each, dtype, size, ttnn.TileDescriptor(*tile)) for each in indices
    ]
    return ttnn.CBDescriptor(pages * size, core_set(cores), formats)


def semaphore(id, cores=(0, 0), initial=0):
    return ttnn.SemaphoreDescriptor(id=id, core_ranges=core_set(cores), initial_value=initial)


def kernel(body, config, cores=(0, 0), *, includes=(), before="", args=None, **options):
    """`before` goes above `kernel_main`; `args` are every core's runtime arguments, or a function
    of x and y that gives them. Other options are `KernelDescriptor`'s. The tensors' words follow
    the given compile-time and common arguments."""

    def describe(tensors):
        fixed = list(options.get("compile_time_args", []))
        common = list(options.get("common_runtime_args", []))
        opening = ["const uint32_t x = get_absolute_logical_x(), y = get_absolute_logical_y();"]
        for index, each in enumerate(tensors):
            if not isinstance(config, ttnn.ComputeConfigDescriptor):
                opening.append(
                    f"const auto t{index} = TensorAccessor(TensorAccessorArgs<{len(fixed)}>(), "
                    f"get_common_arg_val<uint32_t>({len(common)}));"
                )
                fixed += ttnn.TensorAccessorArgs(each).get_compile_time_args()
                common.append(each.buffer_address())
        lines = [f'#include "{header}"' for header in includes]
        lines += [before, "void kernel_main() {", *opening, "{", body, "}", "}"]
        ranges = core_set(cores)
        return ttnn.KernelDescriptor(
            kernel_source="\n".join(lines),
            source_type=ttnn.KernelDescriptor.SourceType.SOURCE_CODE,
            core_ranges=ranges,
            runtime_args=[
                (core, args(*core) if callable(args) else args or [])
                for core in ttnn.corerange_to_cores(ranges)
            ],
            config=config,
            **options | {"compile_time_args": fixed, "common_runtime_args": common},
        )

    return describe


def reader(body, cores=(0, 0), **options):
    return kernel(body, ttnn.ReaderConfigDescriptor(), cores, **options)


def writer(body, cores=(0, 0), **options):
    return kernel(body, ttnn.WriterConfigDescriptor(), cores, **options)


def compute(body, cores=(0, 0), *, config=None, includes=(), **options):
    includes = [*(f"api/compute/{name}.h" for name in COMPUTE_HEADERS), *includes]
    config = config or ttnn.ComputeConfigDescriptor()
    return kernel(body, config, cores, includes=includes, **options)


def run(tensors, *kernels, cbs=(), semaphores=()):
    """Returns the last tensor as a NumPy array."""
    program = ttnn.ProgramDescriptor([each(tensors) for each in kernels], semaphores, cbs)
    return ttnn.to_numpy(ttnn.generic_op(tensors * 2 if len(tensors) == 1 else tensors, program))


@contextmanager
def faults(pattern, at="// here", notes=()):
    """The error matches `pattern` and shows a source line that contains `at`. Each of `notes` is
    in a line that a note shows."""
    with pytest.raises(tilewright.Error, match=pattern) as caught:
        yield caught
    error, *others = re.split(r"\n(?=.*\bnote: )", str(caught.value))
    assert at in error.partition("\n")[2], caught.value
    for marker in notes:
        assert any(marker in note.partition("\n")[2] for note in others), caught.value
