"""Launches compute kernels of SFPI code, which Tenstorrent's compiler can also build."""

import numpy as np

import ttnn
from metalium import cb, kernel, reader, run, tensor, writer

EDGES = [0, 1, 0x7FFFFF, 0x800000, 0x3F000000, 0x3F7FFFFF, 0x3F800000, 0x3FC00000, 0x40000000]
EDGES += [0x40400000, 0x437F8000, 0x477FFF80, 0x7F7FFFFF, 0x7F800000, 0x7FC00000, 0x7FA12345]


def awkward(count, seed):
    """Tiles of float32: ordinary values, those of any size, and the special ones."""
    rng, shape = np.random.default_rng(seed), (count, 32, 32)
    ordinary = (2.5 * rng.standard_normal(shape)).astype(np.float32).view(np.uint32)
    signs = rng.integers(0, 2, shape, np.uint32) << 31
    kinds = [
        ordinary,
        rng.integers(0, 2**32, shape, np.uint32),
        rng.choice(np.array(EDGES, np.uint32), shape) | signs,
    ]
    return np.choose(rng.choice(3, shape, p=[0.55, 0.15, 0.3]), kinds).view(np.float32)


# A ttsim for Wormhole cannot unpack 32-bit elements straight to DST, so they arrive in halves.
JOIN = """#ifdef TRISC_MATH
#include "llk_math_eltwise_binary_sfpu_macros.h"
#include "sfpi.h"
inline void join(uint32_t upper, uint32_t lower, uint32_t out) {
  for (uint32_t i = 0; i < 8; ++i) {
    sfpi::vUInt high = sfpi::dst_reg[32 * upper + i], low = sfpi::dst_reg[32 * lower + i];
    sfpi::dst_reg[32 * out + i] = high << 16 | (low & 0xFFFF);
  }
}
#endif
"""


def launch(inputs, results, compute, dtypes):
    """Input i arrives in buffer i, and buffer 16 is the output. `dtypes` are those of the inputs
    and of the output."""
    device = ttnn.open_device()
    tensors = [tensor(device, each, ttnn.TILE_LAYOUT, dtype=dtypes[0]) for each in inputs]
    tensors.append(tensor(device, np.zeros((results, 32, 32)), ttnn.TILE_LAYOUT, dtype=dtypes[1]))
    reads = "".join(
        f"""cb_reserve_back({i}, 1); noc_async_read_page(n, t{i}, get_write_ptr({i}));
        noc_async_read_barrier(); cb_push_back({i}, 1);"""
        for i in range(len(inputs))
    )
    writes = f"""cb_wait_front(16, 1); noc_async_write_page(n, t{len(inputs)}, get_read_ptr(16));
        noc_async_write_barrier(); cb_pop_front(16, 1);"""
    return run(
        tensors,
        reader(f"for (uint32_t n = 0; n < {len(inputs[0])}; ++n) {{ {reads} }}"),
        compute,
        writer(f"for (uint32_t n = 0; n < {results}; ++n) {{ {writes} }}"),
        cbs=[*(cb(i, 2, dtype=dtypes[0]) for i in range(len(inputs))), cb(16, 2, dtype=dtypes[1])],
    )


def on_each_tile(inputs, steps, work, *, wide, result=0, before="", **options):
    """For each tile and each `step`, input i is put in slot i, `work` is done, and the slot
    `result` is packed. The inputs are float32. Returns the output by tile and step: as uint32 if
    DST is wide, so that a cross-check compares all its bits. Other options are those of
    `metalium.kernel`."""
    if wide:
        words = [each.view(np.uint32) for each in inputs]
        arrays = [half.astype(np.uint16) for each in words for half in (each >> 16, each)]
        copies = "".join(
            f"""copy_init(0); copy_tile({2 * i}, 0, {i}); copy_tile({2 * i + 1}, 0, 3);
            MATH(SFPU_BINARY_INIT(unused));
            MATH(_llk_math_eltwise_binary_sfpu_params_(join, {i}, 3, {i}));"""
            for i in range(len(inputs))
        )
    else:  # Tenstorrent's conversion to bfloat16 makes all NaNs alike.
        arrays = [np.where(np.isnan(each), np.float32(np.nan), each) for each in inputs]
        copies = "copy_init(0);" + "".join(f"copy_tile({i}, 0, {i});" for i in range(len(inputs)))
    body = f"""compute_kernel_hw_startup(0, 16);
    for (uint32_t tile = 0; tile < {len(inputs[0])}; ++tile) {{
      for (uint32_t i = 0; i < {len(arrays)}; ++i) cb_wait_front(i, 1);
      for (uint32_t step = 0; step < {steps}; ++step) {{
        tile_regs_acquire();
        {copies}
        {work}
        tile_regs_commit();
        tile_regs_wait(); cb_reserve_back(16, 1); pack_tile({result}, 16); cb_push_back(16, 1);
        tile_regs_release();
      }}
      for (uint32_t i = 0; i < {len(arrays)}; ++i) cb_pop_front(i, 1);
    }}"""
    includes = ["api/compute/common.h", "api/compute/tile_move_copy.h"]
    config = ttnn.ComputeConfigDescriptor(fp32_dest_acc_en=wide)
    compute = kernel(body, config, includes=includes, before=JOIN * wide + before, **options)
    dtypes = (ttnn.uint16, ttnn.uint32) if wide else (ttnn.bfloat16,) * 2
    return launch(arrays, len(inputs[0]) * steps, compute, dtypes).reshape(-1, steps, 32, 32)
