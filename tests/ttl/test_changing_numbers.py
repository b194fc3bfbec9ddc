"""Numbers among an operation's arguments that change between calls become run-time arguments."""

import math
import random
import runpy

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import tilewright
import ttl
import ttnn
from harness import data, download, fails_at, integers, upload


def program():
    return repr(tilewright.last_run().sources)


def takes_arguments():
    return "argument_0" in program()


def bits(tensor):
    return ttnn.to_numpy(tensor, np.float32).view(np.uint32)


def mover():
    @ttl.operation(grid=(1, 1))
    def move(x, y, source):
        dfb = ttl.make_dataflow_buffer_like(x, shape=(1, 1))
        ttl.copy(x[0, source], dfb.reserve())
        ttl.copy(dfb.wait(), y[0, 0])

    return move


def tile_of(array, column):
    return array[:, 32 * column : 32 * column + 32]


def test_a_decode_loop_compiles_twice(device):
    @ttl.operation(grid=(2, 1))
    def append(cache, row, position):
        cache_dfb, row_dfb = (ttl.make_dataflow_buffer_like(cache, (1, 1)) for _ in range(2))
        band, within = divmod(position, 32)

        @ttl.datamovement()
        def patch():
            column = ttl.node(dims=1)
            with cache_dfb.reserve() as old, row_dfb.reserve() as new:
                ttl.copy(cache[band, column], old).wait()
                ttl.copy(row[0, column], new).wait()
                for i in range(32):
                    ttl.raw_element_write(old, within, i, ttl.raw_element_read(new, within, i))
                ttl.copy(old, cache[band, column]).wait()

    rows, expected = data((1, 2)), np.zeros((96, 64))
    cache, row, programs = upload(expected, device), upload(rows, device), set()
    for position in [0, 1, 2, 31, 32, 33, 64, 95]:
        append(cache, row, position)
        expected[position] = rows[position % 32]
        assert_array_equal(download(cache), expected)
        programs.add(program())
    assert len(programs) == 2


def test_a_learning_rate_that_the_body_computes_with_compiles_twice(device):
    @ttl.operation(grid=(1, 1))
    def descend(weights, gradient, step, rate=0.1):
        dfbs = [ttl.make_dataflow_buffer_like(weights, (1, 1)) for _ in range(3)]
        corrected = rate * math.sqrt(1 - 0.999**step) / (1 - 0.9**step)

        @ttl.datamovement()
        def move():
            ttl.copy(weights[0, 0], dfbs[0].reserve())
            ttl.copy(gradient[0, 0], dfbs[1].reserve())
            ttl.copy(dfbs[2].wait(), weights[0, 0])

        @ttl.compute()
        def compute():
            dfbs[2].reserve().store(dfbs[0].wait() - dfbs[1].wait() * corrected)

    expected, slope = (data((1, 1), seed).astype(np.float32) for seed in (1, 2))
    weights, gradient = (upload(x, device, ttnn.float32) for x in (expected, slope))
    programs = set()
    for step in range(1, 7):
        descend(weights, gradient, step)
        expected -= slope * np.float32(0.1 * math.sqrt(1 - 0.999**step) / (1 - 0.9**step))
        assert_array_equal(download(weights), expected)  # The SFPU rounds as IEEE 754 does.
        programs.add(program())
    assert len(programs) == 2


def integer_formula(rng, depth):
    if depth == 0:
        return rng.choice(["a", "b", "c", "i", "i", str(rng.randint(-9, 9))])
    x, y = integer_formula(rng, depth - 1), integer_formula(rng, depth - 1)
    forms = ["({} + {})", "({} - {})", "({} * {})", "({} // ({} | 1))", "({} % ({} | 1))"]
    forms += ["({} ^ {})", "({} & {})", "min({}, {})", "max({}, {})", "({} >> ({} & 7))"]
    return rng.choice([*forms, "({} if a < i else {})", "int({} <= {})"]).format(x, y)


INTEGER_PROGRAM = """
import ttl

@ttl.operation(grid=(1, 1))
def operation(y, a, b):
    dfb = ttl.make_dataflow_buffer_like(y, (1, 1))
    c = a * 2654435761 % 2**32 // 2**24 - b

    @ttl.datamovement()
    def write():
        with dfb.reserve() as blk:
            ttl.copy(y[0, 0], blk).wait()
            for i in range(-2, 3):
                for row, value in enumerate([{formulas}]):
                    ttl.raw_element_write(blk, row, i + 2, value)
            ttl.copy(blk, y[0, 0]).wait()
"""


@pytest.mark.parametrize("seed", range(3))
def test_random_integer_arithmetic_is_pythons(device, tmp_path, seed):
    rng = random.Random(seed)
    formulas = ", ".join(integer_formula(rng, 2) for _ in range(6))
    (tmp_path / "program.py").write_text(INTEGER_PROGRAM.format(formulas=formulas))
    operation = runpy.run_path(str(tmp_path / "program.py"))["operation"]
    y, programs = upload(np.zeros((32, 32), np.int32), device, ttnn.int32), []
    for _ in range(30):
        a, b = rng.randint(-40, 40), rng.randint(-40, 40)
        operation(y, a, b)
        names = {"a": a, "b": b, "c": a * 2654435761 % 2**32 // 2**24 - b}
        expected = [eval(f"[{formulas}]", names | {"i": i}) for i in range(-2, 3)]
        assert_array_equal(download(y)[:6, :5].T, expected)
        programs.append(program())
    assert len(set(programs)) < len(programs) / 2


def block_formula(rng, depth):
    if depth == 0:
        return rng.choice("xz")
    x, y = block_formula(rng, depth - 1), block_formula(rng, depth - 1)
    number = rng.choice(["p", "q", "(1 - p)", "(p * q)", "0.5"])
    forms = ["({x} * {n})", "({n} - {x})", "({x} + {n} + {y})", "({x} / {n})", "({x} > {n})"]
    forms += ["m.clamp({x}, -{n}, q)", "m.leaky_relu({x}, {n})", "m.threshold({x}, {n}, p)"]
    forms += ["m.relu_min({x}, {n})", "({x} @ {y} + ttl.block.fill({n}, (1, 1)))"]
    return rng.choice(forms).format(x=x, y=y, n=number)


def operation_of(*formulas, **settings):
    """Stores each formula to a tile of its own."""

    @ttl.operation(grid=(1, 1), **settings)
    def operation(source, y, p, q):
        x_dfb, z_dfb = (ttl.make_dataflow_buffer_like(source, (1, 1)) for _ in range(2))
        y_dfb = ttl.make_dataflow_buffer_like(y, (1, 1))
        ttl.copy(source[0, 0], x_dfb.reserve())
        ttl.copy(source[0, 1], z_dfb.reserve())
        with x_dfb.wait() as x, z_dfb.wait() as z:
            for column, formula in enumerate(formulas):
                y_dfb.reserve().store(formula(x, z, p, q))
                ttl.copy(y_dfb.wait(), y[0, column])

    return operation


def compare_with_constants(device, monkeypatch, formulas, pairs, dtype, **settings):
    """Returns the number of programs that served the pairs."""
    source = upload(data((1, 2), low=-2, high=2), device, dtype[0])
    operation, outcomes, programs = operation_of(*formulas, **settings), [], []
    for constant in "01":
        monkeypatch.setenv("TILEWRIGHT_CONSTANT_ARGUMENTS", constant)
        for p, q in pairs[int(constant) :]:
            y = upload(np.zeros((32, 32 * len(formulas))), device, dtype[1])
            operation(source, y, p, q)
            outcomes.append(bits(y))
            programs += [program()] * (constant == "0")
            assert constant == "0" or not takes_arguments()
    assert_array_equal(outcomes[1 : len(pairs)], outcomes[len(pairs) :])
    return len(set(programs))


@pytest.mark.parametrize(("seed", "wide"), [(0, False), (1, True), (2, False)])
def test_random_formulas_give_the_bits_of_their_constant_versions(
    device, tmp_path, monkeypatch, seed, wide
):
    rng = random.Random(seed)
    lines = [f"    lambda x, z, p, q: {block_formula(rng, 2)},\n" for _ in range(4)]
    path = tmp_path / "formulas.py"
    path.write_text(f"import ttl\nm = ttl.math\nFORMULAS = [\n{''.join(lines)}]\n")
    pairs = [(rng.uniform(-2, 2), rng.uniform(0, 2)) for _ in range(4)]
    formulas, types = runpy.run_path(str(path))["FORMULAS"], [ttnn.bfloat16] * 2
    count = compare_with_constants(
        device, monkeypatch, formulas, pairs, types, fp32_dest_acc_en=wide
    )
    assert count == 2


def test_awkward_floats_are_rounded_as_constants_are(device, monkeypatch):
    formulas = [
        lambda x, z, p, q: ttl.block.fill(p, (1, 1)),
        lambda x, z, p, q: ttl.math.clamp(x, p, q),
        lambda x, z, p, q: z * p,
    ]
    ties = (1 + 2**-8, 1 + 3 * 2**-8)  # Halfway between two values of bfloat16.
    pairs = [(0.25, 1), ties, (-0.0, 1e-40), (-1e300, 3.4e38), (2**24 + 1, math.inf), (math.nan, 1)]
    assert compare_with_constants(device, monkeypatch, formulas, pairs, [ttnn.bfloat16] * 2) == 3


def test_expressions_that_happen_to_be_equal_are_shared_as_constants_are(device, monkeypatch):
    """A value that is stored twice passes through a buffer of its type, and is rounded there."""
    formulas = [lambda x, z, p, q: x * p * q + z, lambda x, z, p, q: x * 0.3 * q - z]
    pairs = [(0.1, 0.7), (0.2, 0.9), (0.3, 0.7), (0.4, 0.6)]
    types = [ttnn.bfloat16, ttnn.float32]
    assert compare_with_constants(device, monkeypatch, formulas, pairs, types) == 3


def test_a_value_out_of_range_fails_as_a_constant_does_and_the_next_call_works(device):
    @ttl.operation(grid=(1, 1))
    def move(x, y, source, large):
        dfb = ttl.make_dataflow_buffer_like(x, shape=(1, 1))
        for i in range(2):
            ttl.copy(x[0, source], dfb.reserve())  # index
            ttl.copy(dfb.wait(), y[0, (i + large) % 2])  # sum

    a = integers((1, 4))
    x, y = upload(a, device), upload(np.zeros((32, 64)), device)
    for source in (0, 1):
        move(x, y, source, source)
    for source in (4, -1):
        with fails_at("index", f"takes 1 from index {source}"):
            move(x, y, source, 1)
    with fails_at("sum", "does not fit the 32 bits"):
        move(x, y, 2, 2**31)
    with fails_at("sum", "integer overflow"):
        move(x, y, 2, 2**31 - 1)
    move(x, y, 3, 2**31 - 2)
    assert_array_equal(download(y), np.tile(tile_of(a, 3), 2))


def test_each_outcome_of_a_condition_and_each_short_loop_has_a_program(device):
    @ttl.operation(grid=(1, 1))
    def total(x, y, count, negates):
        x_dfb, y_dfb = (ttl.make_dataflow_buffer_like(x, (1, 1)) for _ in range(2))
        factor = 2 if count > 4 else None
        result = ttl.block.fill(0, (1, 1))
        for column in range(count):
            ttl.copy(x[0, column], x_dfb.reserve())
            result += x_dfb.wait()
        result = result * factor if factor else result
        y_dfb.reserve().store(-result if negates else result)
        ttl.copy(y_dfb.wait(), y[0, 0])

    a = integers((1, 6))
    x, y, programs = upload(a, device), upload(np.zeros((32, 32)), device), []
    calls = [(0, False), (1, False), (2, False), (4, False), (5, False), (6, False), (3, True)]
    for count, negates in calls:
        total(x, y, count, negates)
        expected = sum((tile_of(a, column) for column in range(count)), np.zeros((32, 32)))
        assert_array_equal(download(y), expected * (1 + (count > 4)) * (1 - 2 * negates))
        programs.append(program())
    assert [programs.index(each) for each in programs] == [0, 1, 2, 2, 4, 4, 6]


def test_a_number_that_shapes_the_buffers_stays_a_constant(device):
    @ttl.operation(grid=(1, 1))
    def copy(x, y, width):
        dfb = ttl.make_dataflow_buffer_like(x, shape=(1, width))
        for first in range(0, 4, width):
            ttl.copy(x[0, first : first + width], dfb.reserve())
            ttl.copy(dfb.wait(), y[0, first : first + width])

    a = integers((1, 4))
    for width in (1, 2):
        y = upload(a * 0, device)
        copy(upload(a, device), y, width)
        assert_array_equal(download(y), a)
        assert not takes_arguments()


def test_a_list_of_pages_becomes_a_table_among_the_arguments(device):
    @ttl.operation(grid=(2, 1))
    def collect(x, y, pages):
        dfb = ttl.make_dataflow_buffer_like(x, shape=(1, 1))
        for i in range(ttl.node(dims=1), len(pages), 2):
            ttl.copy(x[0, pages[i]], dfb.reserve())
            ttl.copy(dfb.wait(), y[0, i])

    a, programs = integers((1, 6), bound=50), set()
    x, y = upload(a, device), upload(a[:, :128], device)
    for pages in ([1, 0, 2, 5], [5, 5, 0, 3], [4, 1, 2, 0], [0, 3, 1, 1]):
        collect(x, y, pages)
        assert_array_equal(download(y), np.hstack([tile_of(a, page) for page in pages]))
        programs.add(program())
    assert len(programs) == 2


def test_arguments_follow_the_address_of_scratch_memory(device):
    @ttl.operation(grid=(2, 1))
    def relay(x, y, places):
        dfb = ttl.make_dataflow_buffer_like(x, shape=(1, 1))
        net = ttl.PipeNet([ttl.Pipe((0, 0), (1, 0))])

        @ttl.datamovement()
        def move():
            with dfb.reserve() as blk:
                ttl.copy(x[0, places[0]], blk).wait()
                net.if_src(lambda pipe: ttl.copy(blk, pipe).wait())
                net.if_dst(lambda pipe: ttl.copy(pipe, blk).wait())
                net.if_dst(lambda _: ttl.copy(blk, y[0, places[1]]).wait())

    a = integers((1, 3))
    x, y = upload(a, device), upload(a * 0, device)
    for source in range(3):
        relay(x, y, (np.int64(source), 2 - source))
    assert takes_arguments()
    assert_array_equal(download(y), np.hstack([tile_of(a, column) for column in (2, 1, 0)]))


def test_a_number_that_meets_a_block_of_integers_changes_too(device):
    @ttl.operation(grid=(1, 1))
    def operation(x, y, number):
        x_dfb, y_dfb = (ttl.make_dataflow_buffer_like(x, (1, 1)) for _ in range(2))
        ttl.copy(x[0, 0], x_dfb.reserve())
        value = x_dfb.wait()
        y_dfb.reserve().store(ttl.block.where(value < number, value + number, value ^ number))
        ttl.copy(y_dfb.wait(), y[0, 0])

    a, programs = integers((1, 1), bound=9).astype(np.int32), set()
    x, y = (upload(a, device, ttnn.int32) for _ in range(2))
    for number in (0, 1, 2, -5, 2**30):
        operation(x, y, number)
        assert_array_equal(download(y), np.where(a < number, a + number, a ^ number))
        programs.add(program())
    assert len(programs) == 2


def test_a_trace_keeps_each_launchs_own_number():
    device = ttnn.open_device(trace_region_size=1 << 20)
    move, a = mover(), integers((1, 4))
    x, outputs = upload(a, device), [upload(a[:, :32] * 0, device) for _ in range(2)]
    for source in (0, 1):
        move(x, outputs[0], source)
    trace = ttnn.begin_trace_capture(device)
    for y, source in zip(outputs, (3, 2), strict=True):
        move(x, y, source)
    ttnn.end_trace_capture(device, trace)
    move(x, outputs[1], 1)
    ttnn.execute_trace(device, trace)
    assert_array_equal([download(y) for y in outputs], [tile_of(a, 3), tile_of(a, 2)])


def test_an_exported_launcher_has_the_number_of_its_call(device, tmp_path, monkeypatch):
    monkeypatch.setenv("TTLANG_EMIT_RUNNER", str(tmp_path / "runner.py"))
    move, a = mover(), integers((1, 4))
    x, y = upload(a, device), upload(a[:, :32] * 0, device)
    for source in (0, 1, 3):
        move(x, upload(a[:, :32], device), source)
    assert takes_arguments()
    runpy.run_path(str(tmp_path / "runner.py"))["run"]([x, y])
    assert_array_equal(download(y), tile_of(a, 3))


def test_every_chip_of_a_mesh_gets_the_number():
    mesh = ttnn.open_mesh_device(ttnn.MeshShape(1, 2))
    move, a = mover(), integers((2, 4))
    x, y = (upload(v, mesh, mesh_mapper=ttnn.ShardTensorToMesh(mesh, 0)) for v in (a, a[:, :32]))
    for source in range(4):
        move(x, y, source)
        shards = [download(shard) for shard in ttnn.get_device_tensors(y)]
        assert_array_equal(np.vstack(shards), tile_of(a, source))
    assert takes_arguments()


def test_a_stored_program_does_not_keep_the_number_that_it_was_compiled_for(device):
    a = integers((1, 4))
    x, y, programs = upload(a, device), upload(a[:, :32], device), set()
    for second in (1, 3):
        move = mover()
        move(x, y, 0)
        move(x, y, second)
        assert_array_equal(download(y), tile_of(a, second))
        programs.add(program())
    assert len(programs) == 1


def test_a_number_that_makes_two_terms_cancel_is_not_frozen(device):
    @ttl.operation(grid=(3, 1))
    def pick(x, y, width):
        dfb, node = ttl.make_dataflow_buffer_like(x, (1, 1)), ttl.node(dims=1)
        ttl.copy(x[0, node * width - node], dfb.reserve())
        ttl.copy(dfb.wait(), y[0, node])

    values = data((1, 9))
    x, y = upload(values, device), upload(np.zeros((32, 96)), device)
    for width in 1, 2, 3, 4:
        pick(x, y, width)
        assert_array_equal(
            download(y), np.hstack([tile_of(values, n * (width - 1)) for n in range(3)])
        )


def test_a_barrier_discards_what_it_would_with_constants(device):
    kinds = ttl.KernelKind.COMPUTE, ttl.KernelKind.DATA_MOVEMENT, ttl.PIPE_SOURCE_KERNEL
    barrier = ttl.DFBReconfiguration(kinds, discard_dfb_state=True)

    def made():
        @ttl.operation(grid=(1, 1))
        def leave(x, y, turns):
            dfb = ttl.make_dataflow_buffer_like(x, (1, 1), block_count=16)
            for layer in range(2):
                ttl.copy(x[0, 10 + layer], dfb.reserve())
                for turn in range(turns):
                    for i in range(2):
                        ttl.copy(x[0, 2 * turn + i], dfb.reserve())
                    ttl.copy(dfb.wait(), y[0, 3 * layer + turn])
                    ttl.reconfigure_dfbs(barrier)

        return leave

    x, called_before = upload(data((1, 12)), device), made()
    first, second = (upload(np.zeros((32, 192)), device) for _ in range(2))
    called_before(x, first, 2)
    called_before(x, first, 3)
    made()(x, second, 3)
    assert_array_equal(download(first), download(second))


def test_equal_fills_are_rounded_as_constants_are(device):
    def made():
        @ttl.operation(grid=(1, 1), fp32_dest_acc_en=False)
        def scale(x, y, factor):
            x_dfb, y_dfb = (ttl.make_dataflow_buffer_like(x, (1, 1)) for _ in range(2))
            ttl.copy(x[0, 0], x_dfb.reserve())
            with x_dfb.wait() as block:
                y_dfb.reserve().store(ttl.block.fill(factor, (1, 1)) * block)
                ttl.copy(y_dfb.wait(), y[0, 0])
                y_dfb.reserve().store(block @ ttl.block.fill(factor, (1, 1)))
                ttl.copy(y_dfb.wait(), y[0, 1])

        return scale

    x, called_before = upload(data((1, 1)), device), made()
    first, second = (upload(np.zeros((32, 64)), device) for _ in range(2))
    called_before(x, first, 0.3)
    called_before(x, first, 0.7)
    assert takes_arguments()
    made()(x, second, 0.7)
    assert_array_equal(bits(first), bits(second))
