"""Launches kernels on small tiles: `tile_operations.py KIND_SIZE_TYPE ...`.

The kinds are the functions of this file, as in `engines_8x32_float32`. The launches are for
`tilewright run --cross-check`.
"""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "common"))

import engine_operations as steps_of
import numpy as np
from engines import compute_on
from small_tiles import evaluate_all, in_tiles, run_on_blocks

import tilewright
import ttl
import ttnn

FULL, TALL, WIDE = (32, 32), (32, 16), (16, 32)
numbers = np.random.default_rng(0)


def normal(tile, tiles=(1, 2)):
    return numbers.standard_normal(np.multiply(tile, tiles)), tile


def _by_hand(inputs, steps, tile, dtype, start="0, 1"):
    with tilewright.checks(precision="off", kernel_size_estimate="off"):
        body = f"compute_kernel_hw_startup({start}, 16);\n" + "\n".join(steps)
        compute_on(
            inputs, len(steps), body, dtype, tile=tile, fp32_dest_acc_en=dtype == ttnn.float32
        )


def engines(tile, dtype):
    """What `engine_operations.py` does, as far as tiles of this size can."""
    lacking = ["matmul", *["transpose"] * (tile != (16, 16)), *["::COL"] * (tile == TALL)]
    statements = (*steps_of.reuses(), *steps_of.arithmetic(), *steps_of.moves())
    steps = [f"SECTION(1, {each});" for each in statements if not any(x in each for x in lacking)]
    steps += [*steps_of.reductions(), *steps_of.packs(dtype != ttnn.bfloat8_b)]
    inputs = [*(numbers.standard_normal((2, *tile)) for _ in range(2)), np.ones((1, *tile))]
    _by_hand(inputs, steps, tile, dtype)


def products(tile, dtype):
    """The left operand has these tiles. Each launch has another right one."""
    rights = [(WIDE, 0)] if tile == TALL else [(FULL, 0), (FULL, 1), (TALL, 0)]
    for right, turned in rights + [(WIDE, 1)] * (tile == WIDE):
        step = f"""matmul_init(0, 1, {turned});
            SECTION(1, matmul_tiles(0, 1, 0, 0, 0); matmul_tiles(0, 1, 1, 1, 0));"""
        inputs = [numbers.standard_normal((2, *each)) for each in (tile, right)]
        _by_hand(inputs, [step], (tile[0], right[1 - turned]), dtype, "1, 0")


def language(tile, dtype):
    """One kernel that goes from this size to the full one and back, several times."""
    shape = (1, 2)
    functions = [
        (lambda a, b, w: a * b + a, shape, tile),
        (lambda a, b, w: ttl.math.relu(w), (2, 2), FULL),
        (lambda a, b, w: ttl.math.max(a, b) - 0.5, shape, tile),
        (lambda a, b, w: ttl.math.reduce_sum(a, dims=[1]), (1, 1), tile),
        (lambda a, b, w: ttl.math.reduce_max(w, dims=[0]), shape, FULL),
        (lambda a, b, w: ttl.math.reduce_max(a, dims=[0]), shape, tile),
        (lambda a, b, w: a - _spread(ttl.math.reduce_sum(b, dims=[0, 1]), [0, 1]), shape, tile),
    ]
    if tile != TALL:
        functions += [
            (lambda a, b, w: _spread(b, [0]), shape, tile),
            (lambda a, b, w: a * _spread(ttl.math.reduce_max(b, dims=[1]), [1]), shape, tile),
        ]
    if tile[1] == 32:
        functions += [(lambda a, b, w: ttl.math.relu(a @ w + b), shape, tile)]
    operands = [normal(tile), normal(tile), normal(FULL, (2, 2))]
    evaluate_all([each[0] for each in functions], operands, [each[1:] for each in functions], dtype)


def _spread(block, dims):
    return ttl.block.broadcast(block, dims, (1, 2))


def rows(tile, dtype):
    def body(a, b, drain):
        with drain.reserve() as block:
            block.store_rows(a)
            block.accumulate_rows(a * b)

    run_on_blocks(body, [normal(FULL, (1, 1)), normal(FULL, (1, 1))], [((1, 1), tile)], dtype)


def integers(tile, dtype):
    operands = [(numbers.integers(0, 200, np.multiply(tile, (1, 2))), tile) for _ in range(2)]
    functions = [lambda a, b: a * b + a, lambda a, b: _spread(a, [0]) + b]
    evaluate_all(functions, operands, [((1, 2), tile)] * 2, dtype)


def library(tile, dtype):
    device = ttnn.open_device()
    x = in_tiles(numbers.standard_normal((5, 96)), tile, device, dtype)
    w = in_tiles(numbers.standard_normal((96, 64)), FULL, device, dtype)
    bias = in_tiles(numbers.standard_normal((1, 64)), (1, 32), device, dtype)
    y = ttnn.linear(x, w, bias=bias)
    ttnn.untilize(ttnn.multiply(y, bias))


if __name__ == "__main__":
    for argument in sys.argv[1:]:
        kind, size, dtype_name = argument.split("_", 2)
        globals()[kind](tuple(map(int, size.split("x"))), getattr(ttnn, dtype_name))
