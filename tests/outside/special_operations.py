"""Launches operations for which the chip needs special code: `special_operations.py [NAME...]`.

It is for `tilewright run --cross-check`. Without names it takes all of them.
"""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "common"))

import numpy as np

import ttl
import ttnn
from harness import data, evaluate, integers, run_kernel, upload

m = ttl.math


def spread(x, dims, shape):
    return ttl.block.broadcast(x, dims=dims, shape=shape)


def row_sums(dtype):
    x = data((1, 2), low=-0.25)
    evaluate(lambda a: spread(m.reduce_sum(a, dims=[1]), [1], (1, 2)), x, dtype=dtype)


def biased_product():
    types = [ttnn.bfloat16] * 3 + [ttnn.float32]
    operands = [integers((1, 1), seed, 9) for seed in range(3)]
    evaluate(lambda x, w, bias: x @ w + spread(bias, [0], (1, 1)), *operands, dtype=types)


def wrapping(dtype, limit, **settings):
    a, b = np.random.default_rng(0).integers(0, limit, (2, 32, 32))
    evaluate(lambda x, y: x * y - x + y, a, b, dtype=dtype, **settings)


def signpost_and_print():
    def body(feed, out):
        with feed.wait() as x, out.reserve() as y, ttl.signpost("zone ??/"):
            print("??/")
            y.store(-x)

    run_kernel(body, [[integers((1, 1))]], (1, 1))


def many_stores():
    def body(feed, out):
        with feed.wait() as x:
            for step in [index / 64 for index in range(60)]:
                with out.reserve() as y:
                    y.store(m.tanh(x + step) * m.exp(-m.abs(x)) + m.sigmoid(x) * step + 1.0)

    run_kernel(body, [[integers((1, 1))]], (1, 1), results=60)


UNARY = """abs acos asin asinh atan atanh ceil cos exp exp2 expm1 floor frac gelu hardsigmoid log
logp1 neg recip relu rsqrt sigmoid sign signbit silu sin softsign sqrt square tan tanh trunc"""
BINARY = "add div eq ge gt le lt max min mul ne pow remainder rsub sub"
PARAMETERS = {
    **dict.fromkeys(["elu", "leaky_relu", "prelu", "relu_max", "relu_min"], (0.5,)),
    **dict.fromkeys(["clamp", "hardtanh", "selu", "threshold"], (0.375, 0.625)),
    "celu": (2.0, 0.5),
    "round": (0,),
    "softplus": (2.0, 0.5, 6.0),
}


def many_functions():
    """Every function of the language in one kernel."""
    calls = dict.fromkeys(UNARY.split(), ()) | PARAMETERS

    def body(feed, out):
        with feed.wait() as x:
            results = [getattr(m, name)(x, *numbers) for name, numbers in calls.items()]
            results += [getattr(m, name)(x, m.square(x) + 0.25) for name in BINARY.split()]
            for result in [*results, m.acosh(x + 1.0)]:
                with out.reserve() as y:
                    y.store(result)

    count = len(calls) + len(BINARY.split()) + 1
    run_kernel(body, [[integers((1, 1)) / 8 + 0.5625]], (1, 1), ttnn.float32, results=count)


def large_table():
    route = np.random.default_rng(0).integers(0, 4, 3000).tolist()

    @ttl.operation(grid=(2, 1))
    def pick(x, y):
        passing = ttl.make_dataflow_buffer_like(x, shape=(1, 1))

        @ttl.datamovement()
        def move():
            node = ttl.node(dims=1)
            for turn in range(2):
                with passing.reserve() as block:
                    ttl.copy(x[0, route[1499 * turn + 750 * node]], block).wait()
                with passing.wait() as block:
                    ttl.copy(block, y[0, 2 * node + turn]).wait()

    device, x = ttnn.open_device(), integers((1, 4))
    pick(upload(x, device), upload(0 * x, device))


def all_to_all(side, options=""):
    everyone = (slice(0, side), slice(0, side))

    @ttl.operation(grid=(side, side), options=options)
    def total(x, y):
        net = ttl.PipeNet([ttl.Pipe((i, j), everyone) for i in range(side) for j in range(side)])
        own, heard, sums = (ttl.make_dataflow_buffer_like(x, shape=(1, 1)) for _ in range(3))

        @ttl.datamovement()
        def send():
            with own.reserve() as block:
                ttl.copy(x[0, ttl.node(dims=1) % 3], block).wait()
                net.if_src(lambda pipe: ttl.copy(block, pipe).wait())
            with sums.wait() as block:
                if ttl.node(dims=1) == side:
                    ttl.copy(block, y[0, 0]).wait()

        @ttl.datamovement()
        def receive():
            def take(pipe):
                with heard.reserve() as block:
                    ttl.copy(pipe, block).wait()

            net.if_dst(take)

        @ttl.compute()
        def add():
            with sums.reserve() as result:
                value = ttl.math.fill(0.0, shape=(1, 1))
                for _ in range(side * side):
                    with heard.wait() as block:
                        value = value + block
                result.store(value)

    device = ttnn.open_device()
    total(upload(integers((1, 3)), device), upload(0 * integers((1, 1)), device))


def shared_noc(options=""):
    """External C++ in the second data-movement kernel writes on the first one's NoC."""
    header = str(Path(__file__).with_name("first_noc.hpp"))

    @ttl.operation(grid=(1, 1), options=options)
    def through(x, y):
        passing = ttl.make_dataflow_buffer_like(x, shape=(1, 1))

        @ttl.datamovement()
        def read():
            for column in range(4):
                with passing.reserve() as block:
                    ttl.copy(x[0, column], block).wait()

        @ttl.datamovement()
        def write():
            for column in range(4):
                ttl.call_extern_func(header, "write_page", func_args=[passing, y, 3 - column])

    device, x = ttnn.open_device(), integers((1, 4))
    y = upload(0 * x, device)
    through(upload(x, device), y)
    return x, ttnn.to_numpy(y, np.float64)


OPERATIONS = {
    "float32_row_sums": lambda: row_sums(ttnn.float32),
    "block_float_row_sums": lambda: row_sums(ttnn.bfloat8_b),
    "biased_product": biased_product,
    "uint16": lambda: wrapping(ttnn.uint16, 2**16),
    "wide_uint16": lambda: wrapping(ttnn.uint16, 2**16, fp32_dest_acc_en=True),
    "uint8": lambda: wrapping(ttnn.uint8, 2**8),
    "int32": lambda: wrapping(ttnn.int32, 2**31),
    "signpost_and_print": signpost_and_print,
    "many_stores": many_stores,
    "many_functions": many_functions,
    "large_table": large_table,
    "shared_noc": shared_noc,
    "few_pipes": lambda: all_to_all(2),
    "pipes_counted_in_scratch": lambda: all_to_all(2, "--ttl-pipe-global-semaphores-only"),
    "many_pipes": lambda: all_to_all(7),
}

if __name__ == "__main__":
    for each in sys.argv[1:] or OPERATIONS:
        OPERATIONS[each]()
