"""Launches a random operation for each seed: `random_operations.py FIRST [COUNT]`.

They mix formats, reductions, broadcasts, matmuls, loops and pipes. Nothing here knows their
results: they are for `tilewright run --cross-check`. Every formula is continuous and keeps its
values near 1, so that rounding does not grow.
"""

import random
import sys

import numpy as np

import ttl
import ttnn

FORMATS = [ttnn.bfloat16, ttnn.bfloat16, ttnn.float32, ttnn.float32, ttnn.bfloat8_b]
SWITCHES = ["maximize-dst", "fpu-binary-ops", "block-matmul"]
m = ttl.math


def spread(reduce, x, dims):
    return ttl.block.broadcast(reduce(x, dims=dims), dims=dims, shape=x.shape)


def mean(x, dims):
    return spread(m.reduce_sum, x, dims) * (1 / (32 * x.shape[0]) ** len(dims))


FORMULAS = {
    "difference": lambda a, b: (a - b) * 0.5,
    "product": lambda a, b: a * b + 0.25,
    "matmul": lambda a, b: (a @ b) * (1 / 32 / a.shape[0]) + b * 0.5,
    "biased matmul": lambda a, b: (
        (a @ b + spread(m.reduce_max, a, [0])) * (1 / 32 / a.shape[0]) - a
    ),
    "transpose": lambda a, b: (ttl.block.transpose(a) + b) * 0.5,
    "row means": lambda a, b: b - mean(a, [1]),
    "column means": lambda a, b: mean(a * b, [0]) + a * 0.5,
    "mean": lambda a, b: mean(a, [0, 1]) + b,
    "row maxima": lambda a, b: b * spread(m.reduce_max, a, [1]),
    "column maxima": lambda a, b: m.tanh(spread(m.reduce_max, a, [0])) - b * 0.5,
    "maximum": lambda a, b: (spread(m.reduce_max, a, [0, 1]) - b) * 0.5,
    "exponential": lambda a, b: m.exp(-m.abs(a)) * b,
    "sigmoid": lambda a, b: m.sigmoid(a) - b * 0.5,
    "quotient": lambda a, b: a * m.rsqrt(b * b + 1.0),
    "greater": lambda a, b: m.max(a, -b),
}


def random_body(rng, formulas, depth):
    def statement():
        if depth and rng.random() < 0.3:
            return rng.choice(["loop", "branch"]), random_body(rng, formulas, depth - 1)
        return rng.choice(sorted(formulas)), [rng.randrange(3) for _ in range(3)]

    return [statement() for _ in range(rng.randint(1, 2) + depth)]


def execute(formulas, body, types, a, b, c):
    for kind, parts in body:
        if kind == "loop":
            for _ in range(1 + ttl.node(dims=1) % 2):
                a, b, c = execute(formulas, parts, types, a, b, c)
        elif kind == "branch":
            if ttl.node(dims=1) % 3 != 1:
                a, b, c = execute(formulas, parts, types, a, b, c)
        else:
            values = [a, b, c]
            target, *sources = parts
            operands = [m.typecast(values[each], types[target]) for each in sources]
            values[target] = formulas[kind](*operands)
            a, b, c = values
    return a, b, c


def random_pipes(rng, columns, rows):
    """Every node receives from exactly one."""
    nodes = [(x, y) for y in range(rows) for x in range(columns)]
    source = rng.randrange(columns)
    return rng.choice(
        [
            [],
            list(zip(nodes, rng.sample(nodes, len(nodes)), strict=True)),
            [((source, y), (slice(0, columns), y)) for y in range(rows)],
            [(rng.choice(nodes), (slice(0, columns), slice(0, rows)))],
        ]
    )


def launch(device, seed, formulas=FORMULAS, draw=None, **settings):
    rng, numbers = random.Random(seed), np.random.default_rng(seed)
    columns, rows = rng.choice([(1, 1), (2, 1), (3, 1), (2, 2)])
    side, rounds = rng.choice([1, 1, 2, 2, 3]), rng.randint(1, 3)
    types = [rng.choice(FORMATS) for _ in range(4)]
    body, pipes = random_body(rng, formulas, 1), random_pipes(rng, columns, rows)
    options = " ".join(f"--no-ttl-{each}" for each in SWITCHES if rng.random() < 0.2)

    @ttl.operation(grid=(columns, rows), options=options, **settings)
    def random_operation(a, b, c, y):
        feeds = [ttl.make_dataflow_buffer_like(x, shape=(side, side)) for x in (a, b, c)]
        drain = ttl.make_dataflow_buffer_like(y, shape=(side, side))
        outgoing = ttl.make_dataflow_buffer_like(b, shape=(side, side))
        net = ttl.PipeNet([ttl.Pipe(*each) for each in pipes]) if pipes else None

        def block_of(x, turn):
            left = ttl.node(dims=1) * side
            return x[turn * side : (turn + 1) * side, left : left + side]

        @ttl.compute()
        def compute():
            for _ in range(rounds):
                with feeds[0].wait() as u, feeds[1].wait() as v, feeds[2].wait() as w:
                    p, q, r = execute(formulas, body, types, -u, -v, -w)
                    with drain.reserve() as out:
                        p, q, r = [m.typecast(each, types[3]) for each in (p, q, r)]
                        out.store(p + q - r * 0.5)

        @ttl.datamovement()
        def read():
            for turn in range(rounds):
                for x, feed in zip((a, b, c), feeds, strict=True):
                    with feed.reserve() as block:
                        if x is b and pipes:
                            net.if_dst(lambda pipe: ttl.copy(pipe, block).wait())
                        else:
                            ttl.copy(block_of(x, turn), block).wait()

        @ttl.datamovement()
        def write():
            for turn in range(rounds):
                if pipes:
                    if net.is_src():
                        with outgoing.reserve() as block:
                            ttl.copy(block_of(b, turn), block).wait()
                        with outgoing.wait() as block:
                            net.if_src(lambda pipe: ttl.copy(block, pipe).wait())
                with drain.wait() as block:
                    ttl.copy(block, block_of(y, turn)).wait()

    shape = (32 * side * rounds, 32 * side * columns * rows)
    # Few distinct values keep a recording small.
    draw = draw or (lambda shape: numbers.integers(-6, 10, shape) / 9)
    arrays = [draw(shape) for _ in range(3)] + [np.zeros(shape)]
    random_operation(
        *(ttnn.from_numpy(x, dtype, device=device) for x, dtype in zip(arrays, types, strict=True))
    )


if __name__ == "__main__":
    first, count = map(int, [*sys.argv[1:], "1"][:2])
    opened = ttnn.open_device(device_id=0)
    for each in range(first, first + count):
        launch(opened, each)
