"""Runs `ttl.math.topk`, and the calls of topk.h, on values with many ties."""

import numpy as np
from engines import compute_on

import ttl
import ttnn
from harness import download, upload


def scores(shape, seed=0):
    rng = np.random.default_rng(seed)
    values = rng.integers(-40, 41, shape) / 4
    values[rng.random(shape) < 0.02] = np.inf
    values[rng.random(shape) < 0.02] = -np.inf
    return values


def topk_of(x, k, before=lambda block: block, settings=None, **keywords):
    """The values and the columns, in all the columns of their tiles."""
    device = ttnn.open_device()
    shape = (x.shape[0] // 32, x.shape[1] // 32)
    kept = (shape[0], -(-k // 32))

    @ttl.operation(grid=(1, 1), **settings or {})
    def select(inputs, outputs):
        feeds = [ttl.make_dataflow_buffer_like(each, shape) for each in inputs]
        drains = [ttl.make_dataflow_buffer_like(each, kept) for each in outputs]
        for tensor, feed in zip(inputs, feeds, strict=True):
            ttl.copy(tensor[:, :], feed.reserve()).wait()
        with feeds[0].wait() as values, feeds[1].wait() as indices:
            found = ttl.math.topk(before(values), k, indices=indices, **keywords)
        for part, drain, tensor in zip(found, drains, outputs, strict=True):
            drain.reserve().store(part)
            ttl.copy(drain.wait(), tensor[:, :]).wait()

    types = (ttnn.bfloat16, ttnn.uint16)
    columns = np.broadcast_to(np.arange(x.shape[1]), x.shape)
    inputs = [upload(each, device, t) for each, t in zip((x, columns), types, strict=True)]
    outputs = [upload(np.ones((x.shape[0], 32 * kept[1])), device, t) for t in types]
    select(inputs, outputs)
    return download(outputs[0]), download(outputs[1]).astype(int)


def after_calls(calls, values, wide, init="topk_tile_init()"):
    """What each piece of code leaves of the 64 rows of `values` and of their indices, as arrays of
    shape (64, 32). An index is the number of its row. Indices come back in a second launch."""
    types = [ttnn.float32, ttnn.uint32] if wide else [ttnn.bfloat16, ttnn.uint16]
    inputs = [values, np.broadcast_to(np.arange(64)[:, None], values.shape)]
    loads = "".join(
        f"reconfig_data_format_srca({i}); copy_init({i}); copy_tile({i}, 0, {2 * i});"
        f"copy_tile({i}, 1, {2 * i + 1});"
        for i in range(2)
    )
    cases = "".join(f"case {n}: {call}; break;" for n, call in enumerate(calls))

    def half(which):
        body = f"""compute_kernel_hw_startup(0, 16);
            for (int n = 0; n < {len(calls)}; ++n) {{
              tile_regs_acquire(); {loads} {init}; switch (n) {{ {cases} }}
              tile_regs_commit(); tile_regs_wait(); cb_reserve_back(16, 2);
              pack_tile({2 * which}, 16); pack_tile({2 * which + 1}, 16);
              cb_push_back(16, 2); tile_regs_release(); }}"""
        tiles = [each.reshape(2, 32, 32) for each in inputs]
        options = {"headers": ["topk"], "direct": [0] * wide, "fp32_dest_acc_en": wide}
        got = compute_on(tiles, 2 * len(calls), body, [*types, types[which]], **options)
        return got.reshape(len(calls), 64, 32)

    return half(0), half(1)
