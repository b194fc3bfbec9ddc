"""Launches a hand-written kernel for each seed: `engine_operations.py FIRST [COUNT]`.

Each runs every operation of the matrix unit and every mode of the packer, with the seed's formats,
fidelity, width of DST and range of values. They are for `tilewright run --cross-check`.
"""

import random
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "common"))

import numpy as np
from engines import compute_on

import tilewright
import ttnn

FORMATS = [ttnn.bfloat16, ttnn.bfloat16, ttnn.float32, ttnn.float32, ttnn.bfloat8_b, ttnn.bfloat4_b]
FIDELITIES = ["LoFi", "HiFi2", "HiFi3", "HiFi4"]
SPECIAL = [0.0, -0.0, np.inf, -np.inf, np.nan, 1e-39, -1e-39, 3e38, -3e38, 2e-38]
REUSES = [f"EltwiseBinaryReuseDestType::DEST_TO_SRC{each}" for each in "AB"]


def values(numbers, kind, dtype):
    x = numbers.standard_normal((2, 32, 32))
    if kind == "small integers":
        return np.round(4 * x)
    if kind == "spread":
        return x * 2.0 ** numbers.integers(-12, 12, x.shape)
    if kind == "extreme":
        return x * 2.0 ** numbers.integers(-70, 70, (2, 32, 1))
    if kind == "special" and dtype in (ttnn.bfloat16, ttnn.float32):
        return np.where(numbers.random(x.shape) < 0.03, numbers.choice(SPECIAL, x.shape), x)
    return x


def copy(buffer, tile=0):
    return f"""reconfig_data_format({buffer}, {buffer}); copy_init({buffer});
        copy_tile({buffer}, {tile}, 0);"""


def arithmetic():
    """Statements that each fill slot 0, from buffers 0 and 1."""
    both = "reconfig_data_format(0, 1);"
    for op in ("add", "sub", "mul"):
        yield f"{both} {op}_init(0, 1); {op}_tiles(0, 1, 0, 1, 0)"
        yield f"{copy(0, 1)} {both} {op}_init(0, 1, true); {op}_tiles(0, 1, 0, 0, 0)"
    for op, part in [("add", "rows"), ("sub", "cols"), ("mul", "scalar"), ("mul", "cols")]:
        yield f"{both} {op}_bcast_{part}_init(0, 1); {op}_tiles_bcast_{part}(0, 1, 1, 0, 0)"
    for transposed in (0, 1):
        yield f"""reconfig_data_format(1, 0); matmul_init(0, 1, {transposed});
            matmul_tiles(0, 1, 0, 0, 0); matmul_tiles(0, 1, 1, 1, 0)"""


def moves():
    yield copy(0)
    yield "reconfig_data_format(1, 1); transpose_init(1); transpose_tile(1, 0, 0)"
    for part in ("COL", "SCALAR"):
        yield f"""reconfig_data_format(0, 0); unary_bcast_init<BroadcastType::{part}>(0);
            unary_bcast<BroadcastType::{part}>(0, 1, 0)"""


def reuses():
    for op in ("add", "mul"):
        for reuse, buffer in zip(REUSES, (1, 0), strict=True):
            yield f"""reconfig_data_format(0, 1); mul_init(0, 1); mul_tiles(0, 1, 1, 1, 0);
                {op}_reuse_dest_init<{reuse}>({buffer});
                {op}_reuse_dest_tiles<{reuse}>({buffer}, 0, 0)"""


def reductions():
    """Sums are scaled by buffer 1, and maxima by the ones in buffer 2."""
    for pool, scaler in [("SUM", 1), ("MAX", 2)]:
        for dim in ("ROW", "COL", "SCALAR"):
            kind = f"<PoolType::{pool}, ReduceDim::REDUCE_{dim}>"
            sources = "1, 0" if (pool, dim) == ("SUM", "ROW") else f"0, {scaler}"
            yield f"""reconfig_data_format({sources}); reduce_init{kind}(0, {scaler}, 16);
                SECTION(1, reduce_tile{kind}(0, {scaler}, 0, 0, 0);
                           reduce_tile{kind}(0, {scaler}, 1, 0, 0)); reduce_uninit(0);"""


def packs(adds):
    product = "reconfig_data_format(0, 1); mul_init(0, 1); mul_tiles(0, 1, {0}, {0}, 0)"
    for relu in ("zero()", "min_threshold(0x3F00)", "max_threshold(0x3FA0)"):
        yield f"""pack_relu_config(ReluConfig::{relu}); SECTION(1, {product.format(0)});
            pack_relu_config(ReluConfig::none());"""
    if adds:
        turns = "".join(
            f"""tile_regs_acquire(); {product.format(turn % 2)}; tile_regs_commit();
            tile_regs_wait(); pack_reconfig_l1_acc({min(turn, 1)});
            pack_tile<true>(0, 16, 0); tile_regs_release();"""
            for turn in range(3)
        )
        yield f"cb_reserve_back(16, 1); {turns} pack_reconfig_l1_acc(0); cb_push_back(16, 1);"


def launch(seed):
    rng, numbers = random.Random(seed), np.random.default_rng(seed)
    options = {"math_fidelity": getattr(ttnn.MathFidelity, rng.choice(FIDELITIES))}
    if seed % 10 == 9:
        types = [ttnn.uint8, ttnn.uint8, ttnn.int32]
        inputs = [numbers.integers(0, 256, (2, 32, 32)) for _ in range(2)]
        steps = [f"SECTION(1, {each});" for each in arithmetic()]
        options["fp32_dest_acc_en"] = True
    else:
        types = [rng.choice(FORMATS) for _ in range(4)]
        kind = rng.choice(["normal", "small integers", "spread", "extreme", "special", "special"])
        inputs = [*(values(numbers, kind, dtype) for dtype in types[:2]), np.ones((1, 32, 32))]
        steps = [f"SECTION(1, {each});" for each in (*reuses(), *arithmetic(), *moves())]
        steps += [*reductions(), *packs(types[-1] in (ttnn.bfloat16, ttnn.float32))]
        options |= {key: rng.random() < 0.5 for key in ("fp32_dest_acc_en", "bfp8_pack_precise")}
    with tilewright.checks(precision="off", kernel_size_estimate="off"):
        body = "compute_kernel_hw_startup(0, 1, 16);\n" + "\n".join(steps)
        compute_on(inputs, len(steps), body, types, **options)


if __name__ == "__main__":
    first, count = map(int, [*sys.argv[1:], "1"][:2])
    for each in range(first, first + count):
        launch(each)
