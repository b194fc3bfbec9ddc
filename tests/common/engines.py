"""Runs a hand-written compute kernel between a reader and a writer.

Arrays are stacks of tiles, of shape (n, 32, 32), or (n, rows, columns) for small ones. Input i
arrives whole in circular buffer i, and buffer 16 is written out tile by tile. Buffer 24 is like 16,
for the kernel's own use.
"""

import numpy as np

import ttnn
from metalium import cb, compute, reader, run, tensor, writer

HEADERS = ("bcast", "reduce", "transpose", "tilize", "untilize", "pack_untilize")
HEADERS += ("eltwise_binary_sfpu", "copy_dest_values", "eltwise_unary/sfpu_split_includes")

# A section of DST around `work`, whose first `n` slots then go to buffer 16.
SECTION = """
#define SECTION(n, ...) { tile_regs_acquire(); __VA_ARGS__; tile_regs_commit(); tile_regs_wait(); \\
  cb_reserve_back(16, n); for (int s = 0; s < n; ++s) pack_tile(s, 16); cb_push_back(16, n); \\
  tile_regs_release(); }
"""


def tiles(count, seed=0, bound=4):
    """Small integers, so that sums and products are exact."""
    return np.random.default_rng(seed).integers(-bound, bound + 1, (count, 32, 32)).astype(float)


def compute_on(inputs, results, body, dtype=ttnn.bfloat16, *, direct=(), headers=(), **options):
    """`dtype` may be a list: of each input, and then the output. The inputs have been waited for.

    `body` may also be a whole kernel, as `metalium.kernel` makes one. `direct` lists the buffers
    that unpack straight to DST, `raw` keeps the result's own type, `tile` is the result's, and
    other options are `ComputeConfigDescriptor`'s.
    """
    device = ttnn.open_device()
    types = dtype if isinstance(dtype, list) else [dtype] * (len(inputs) + 1)
    tile = options.pop("tile", (32, 32))
    tensors = [
        tensor(device, array, ttnn.TILE_LAYOUT, dtype=kind, tile=ttnn.Tile(array.shape[-2:]))
        for array, kind in zip([*inputs, np.zeros((results, *tile))], types, strict=True)
    ]
    reads = "".join(
        f"""for (int n = 0; n < {len(array)}; ++n) {{
            cb_reserve_back({i}, 1); noc_async_read_page(n, t{i}, get_write_ptr({i}));
            noc_async_read_barrier(); cb_push_back({i}, 1); }}"""
        for i, array in enumerate(inputs)
    )
    writes = f"""for (int n = 0; n < {results}; ++n) {{
        cb_wait_front(16, 1); noc_async_write_page(n, t{len(inputs)}, get_read_ptr(16));
        noc_async_write_barrier(); cb_pop_front(16, 1); }}"""
    pages, raw = options.pop("pages", results), options.pop("raw", False)
    buffers = [
        cb(i, len(array), dtype=types[i], tile=array.shape[-2:]) for i, array in enumerate(inputs)
    ]
    buffers += [cb(index, pages, dtype=types[-1], tile=tile) for index in (16, 24)]

    if isinstance(body, str):
        config = ttnn.ComputeConfigDescriptor(**options)
        modes = ttnn.UnpackToDestMode
        config.unpack_to_dest_mode = [
            modes.UnpackToDestFp32 if i in direct else modes.Default for i in range(64)
        ]
        waits = "".join(f"cb_wait_front({i}, {len(array)});" for i, array in enumerate(inputs))
        includes = [f"api/compute/{name}.h" for name in (*HEADERS, *headers)]
        body = compute(f"{waits}\n{body}", config=config, includes=includes, before=SECTION)
    got = run(tensors, reader(reads), body, writer(writes), cbs=buffers)
    return got if raw else got.astype(np.float64 if got.dtype.kind not in "iu" else np.int64)
