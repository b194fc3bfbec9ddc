"""Random compute kernels with loops, branches, reductions and matmuls, in all three release styles.

One function runs a program both ways: on blocks, as a kernel, and on NumPy arrays. Every result is
clamped to a small integer, so that all formats hold it exactly.
"""

import random

import numpy as np
import pytest

import ttl
from harness import integers, run_kernel

VARIABLES = 3


def random_body(rng, depth):
    def statement():
        kinds = ["read", "read", "sum", "compute", "compute", "compute", "write"]
        kind = rng.choice(kinds + (["loop", "branch"] * 2 if depth else []))
        if kind in ("loop", "branch"):
            return kind, rng.choice([0, 1, 2, 3]), random_body(rng, depth - 1), random_body(rng, 0)
        choice = rng.choice(
            sorted(FORMULAS) if kind == "compute" else ["with", "explicit", "omitted"]
        )
        return kind, choice, rng.randrange(VARIABLES), [rng.randrange(VARIABLES) for _ in range(2)]

    return [statement() for _ in range(rng.randint(1, 4))]


FORMULAS = {
    "difference": lambda m, a, b: a - b + 1,
    "product": lambda m, a, b: a * b,
    "matmul": lambda m, a, b: m.clamp(a, 1) @ m.clamp(b, 1) + a,
    "transpose": lambda m, a, b: m.transpose(a) - b,
    "row sums": lambda m, a, b: m.spread_reduction(a, "sum", 1) + b,
    "column maxima": lambda m, a, b: b - m.spread_reduction(a * b, "max", 0),
}


def execute(m, body, a, b, c, counter):
    for kind, choice, first, second in body:
        if kind == "loop":
            for i in range(m.opaque(choice)):
                a, b, c = execute(m, first, a, b, c, i)
        elif kind == "branch":
            if (m.opaque(choice) + counter) % 2 == 0:
                a, b, c = execute(m, first, a, b, c, counter)
            else:
                a, b, c = execute(m, second, a, b, c, counter)
        else:
            values = [a, b, c]
            if kind == "write":
                m.write(choice, values[first])
            elif kind == "read":
                values[first] = m.read(choice)
            elif kind == "sum":
                total = values[first]
                for _ in range(m.opaque(2)):
                    total = total + m.read(choice)
                values[first] = m.clamp(total, 2)
            else:
                values[first] = m.clamp(
                    FORMULAS[choice](m, values[second[0]], values[second[1]]), 2
                )
            a, b, c = values
    return a, b, c


def run(m, body):
    for value in execute(m, body, m.read("with"), m.read("explicit"), m.read("omitted"), 0):
        m.write("with", value)


class OnArrays:
    def __init__(self, shape):
        self.shape, self.inputs, self.outputs = shape, [], []

    def opaque(self, number):
        return number

    def clamp(self, x, bound):
        return np.clip(x, -bound, bound)

    def transpose(self, x):
        return x.T

    def spread_reduction(self, x, name, axis):
        return getattr(np, name)(x, axis=axis, keepdims=True)

    def read(self, style):
        self.inputs.append(integers(self.shape, len(self.inputs)))
        return -self.inputs[-1]

    def write(self, style, value):
        self.outputs.append(value)


class OnBlocks:
    def __init__(self, feed, out):
        self.feed, self.out = feed, out

    def opaque(self, number):
        return number + ttl.node(dims=1)

    def clamp(self, x, bound):
        return ttl.math.clamp(x, -bound, bound)

    def transpose(self, x):
        return ttl.block.transpose(x)

    def spread_reduction(self, x, name, axis):
        reduced = getattr(ttl.math, f"reduce_{name}")(x, dims=[axis])
        return ttl.block.broadcast(reduced, dims=[axis], shape=x.shape)

    def read(self, style):
        if style == "with":
            with self.feed.wait() as block:
                return -block
        block = self.feed.wait()
        value = -block
        if style == "explicit":
            block.pop()
        return value

    def write(self, style, value):
        if style == "with":
            with self.out.reserve() as block:
                block.store(value)
        else:
            block = self.out.reserve()
            block.store(value)
            if style == "explicit":
                block.push()


@pytest.mark.parametrize("seed", range(20))
def test_random_programs_match_numpy(seed, dtype):
    rng = random.Random(seed)
    body = random_body(rng, 2)
    shape = rng.choice([(1, 1), (2, 2), (3, 3)])
    flags = [
        flag for flag in ("maximize-dst", "fpu-binary-ops", "block-matmul") if rng.random() < 0.3
    ]
    model = OnArrays(shape)
    run(model, body)
    got = run_kernel(
        lambda feed, out: run(OnBlocks(feed, out), body),
        [model.inputs],
        shape,
        dtype,
        results=len(model.outputs),
        depth=rng.choice([1, 2]),
        options=" ".join(f"--no-ttl-{flag}" for flag in flags),
    )
    np.testing.assert_array_equal(got, model.outputs)
