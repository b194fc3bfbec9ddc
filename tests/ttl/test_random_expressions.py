"""Random expression graphs with shared nodes, against NumPy and against the DST checker."""

import random
import struct

import numpy as np
import pytest

import dst_checker
import ttl
import ttnn
from harness import compute_source, data, evaluate

INPUTS = 3
SCALE = 0.375

# name: (on blocks, on arrays, a bound on the slope in each operand)
UNARY = {
    "neg": (lambda x: -x, np.negative, 1),
    "abs": (abs, np.abs, 1),
    "relu": (ttl.math.relu, lambda x: np.maximum(x, 0), 1),
    "tanh": (ttl.math.tanh, np.tanh, 1),
    "sigmoid": (ttl.math.sigmoid, lambda x: 1 / (1 + np.exp(-x)), 0.25),
    "mul_unary": (lambda x: x * SCALE, lambda x: x * SCALE, SCALE),
}
BINARY = {
    "add": (lambda a, b: a + b, np.add),
    "sub": (lambda a, b: a - b, np.subtract),
    "mul": (lambda a, b: a * b, np.multiply),
    "max": (ttl.math.max, np.maximum),
    "min": (ttl.math.min, np.minimum),
}


def random_graph(rng, size):
    """Nodes as (name, operands). All loose ends are joined, so many values are live at once."""
    nodes = []
    for count in range(INPUTS, INPUTS + size):
        name = rng.choice([*UNARY, *BINARY, *BINARY])
        nodes.append((name, [rng.randrange(count) for _ in range(1 if name in UNARY else 2)]))
    used = {operand for _, operands in nodes for operand in operands}
    ends = [node for node in range(INPUTS, INPUTS + size) if node not in used]
    while len(ends) > 1:
        rng.shuffle(ends)
        nodes.append((rng.choice(["add", "sub"]), [ends.pop(), ends.pop()]))
        ends.append(INPUTS + len(nodes) - 1)
    return nodes


def walk(graph, inputs, apply):
    values = list(inputs)
    for name, operands in graph:
        values.append(apply(name, *[values[index] for index in operands]))
    return values[-1]


def with_error_bound(rounding, fpu):
    """Running error analysis: each step passes on its operands' errors and adds its roundings.

    With `fpu`, an operation on two inputs may run there. It aligns a sum's operands to 11 bits, and
    rounds a product by half a step in each of four phases.
    """

    def apply(name, *operands):
        (a, error_a), (b, error_b) = operands[0], operands[-1]
        if name in UNARY:
            value, error = UNARY[name][1](a), UNARY[name][2] * error_a
        elif name == "mul":
            value, error = a * b, error_a * abs(b) + error_b * abs(a) + error_a * error_b
        else:
            value, error = BINARY[name][1](a, b), error_a + error_b
        if fpu and name in ("add", "sub", "mul") and not (error_a.any() or error_b.any()):
            error = rounding * abs(value) if name == "mul" else 2**-11 * np.maximum(abs(a), abs(b))
        return value, error + rounding * (abs(value) + error)

    return apply


def check(graph, shape, dtype, options, full_sync=False):
    inputs = [data(shape, seed) for seed in range(INPUTS)]
    table = UNARY | BINARY

    def on_blocks(*blocks):
        return walk(graph, blocks, lambda name, *operands: table[name][0](*operands))

    got = evaluate(on_blocks, *inputs, dtype=dtype, options=options, dst_full_sync_en=full_sync)

    # The inputs are exact in every format. The chip may cut a bfloat16 step, by 2**-7; a float32
    # step is within four units in its last place.
    rounding = 2**-7 if dtype == ttnn.bfloat16 else 2**-21
    fpu = "--no-ttl-fpu-binary-ops" not in options
    want, bound = walk(graph, [(x, 0 * x) for x in inputs], with_error_bound(rounding, fpu))
    assert (abs(got - want) <= bound + 1e-30).all(), graph

    terms = dst_checker.Terms()
    tiles = shape[0] * shape[1]
    capacity = (8 if dtype == ttnn.bfloat16 else 4) * (2 if full_sync else 1)
    machine = dst_checker.run(compute_source(), terms, capacity, INPUTS, tiles)
    bits = struct.unpack("I", struct.pack("f", SCALE))

    def on_terms(name, *operands):
        return terms.make(name, *operands, *(bits if name == "mul_unary" else ()))

    leaves = [[terms.make("input", cb, tile) for cb in range(INPUTS)] for tile in range(tiles)]
    assert machine.filled[INPUTS] == [walk(graph, tile, on_terms) for tile in leaves], graph


@pytest.mark.parametrize("fpu", ["--ttl-fpu-binary-ops", "--no-ttl-fpu-binary-ops"])
@pytest.mark.parametrize("maximize", ["--ttl-maximize-dst", "--no-ttl-maximize-dst"])
@pytest.mark.parametrize("shape", [(1, 1), (2, 2), (1, 7), (3, 3), (8, 8)], ids=str)
def test_random_graphs(shape, dtype, maximize, fpu):
    rng = random.Random(f"{shape}{dtype}{maximize}{fpu}")
    for size in (3, 9, 30):
        check(random_graph(rng, size), shape, dtype, f"{maximize} {fpu}")


@pytest.mark.parametrize("full_sync", [False, True])
@pytest.mark.parametrize("seed", range(3))
def test_random_graphs_with_a_separate_output_region(seed, dtype, full_sync):
    graph = random_graph(random.Random(seed), 4 + 20 * seed)
    check(graph, (2, 3), dtype, "--ttl-separate-output-region", full_sync)


def test_a_graph_too_wide_for_dst_is_split(dtype):
    width = 20
    chain = [("sigmoid", [INPUTS + i - 1]) for i in range(width)]
    # Summed from the far end, so that the whole chain is live at once.
    sums = [("add", [INPUTS + width - 1 + i, INPUTS + width - 2 - i]) for i in range(width - 1)]
    check(chain + sums, (8, 8), dtype, "")
    assert "spill_dfb" in compute_source()


def test_the_checker_notices_an_overwritten_slot():
    evaluate(lambda a, b: ttl.math.tanh(a) - ttl.math.tanh(b), data((1, 1)), data((1, 1), 1))
    terms = dst_checker.Terms()
    good = compute_source()
    bad = good.replace("tanh_tile(1)", "tanh_tile(0)")
    packed = [dst_checker.run(text, terms, 8, 2, 1).filled[2] for text in (good, bad)]
    assert packed[0] != packed[1]
