"""Resets and reconfigurations of buffers."""

import random
import runpy
from collections import deque
from pathlib import Path

import numpy as np
import pytest

import tilewright
import ttl
import ttnn
from harness import data, download, fails_at, integers, upload

HEADER = Path(__file__).parent / "external/rings.hpp"
ALL = (ttl.KernelKind.COMPUTE, ttl.KernelKind.DATA_MOVEMENT, ttl.PIPE_SOURCE_KERNEL)
RESET, OTHER_RESET = ttl.DFBReset(ALL), ttl.DFBReset(ALL)
FIRST, SECOND = ttl.DFBReconfiguration(ALL), ttl.DFBReconfiguration(ALL)
DISCARD = ttl.DFBReconfiguration(ALL, discard_dfb_state=True)
X = data((1, 6))

pytestmark = pytest.mark.filterwarnings("error")


def columns(*numbers):
    return np.hstack([X[:, 32 * n : 32 * n + 32] for n in numbers])


def load(dfb, x, column):
    with dfb.reserve() as block:
        ttl.copy(x[0, column : column + dfb.shape[1]], block).wait()


def save(dfb, y, column):
    with dfb.wait() as block:
        ttl.copy(block, y[0, column : column + dfb.shape[1]]).wait()


def ring(width=1, blocks=2, **keywords):
    return ttl.make_dfb("bf16", (1, width), blocks, **keywords)


def run(body, width, grid=(1, 1), **settings):
    device = ttnn.open_device()
    y = upload(np.zeros((32, 32 * width)), device)
    ttl.operation(grid=grid, **settings)(body)(upload(X, device), y)
    return download(y)


def kernels(compute, read, write):
    ttl.compute()(compute)
    ttl.datamovement()(read)
    ttl.datamovement()(write)


def test_a_reset_moves_every_pointer_back(chip):
    def body(x, y):
        feed, drain = ring(blocks=3), ring(blocks=3)
        for turn in range(3):
            load(feed, x, turn)
            load(feed, x, 5)
            with feed.wait() as block:
                drain.reserve().store(block * 2)
                drain.reserve().store(block * 4)
            save(drain, y, turn)
            ttl.reset_dfbs(RESET, dfbs=[feed, drain])

    np.testing.assert_array_equal(run(body, 3), 2 * columns(0, 1, 2))


def test_a_reset_spares_what_it_is_told_to_and_the_compilers_values():
    def body(x, y):
        group = ttl.make_dfb_allocation_group()
        named, sibling = ring(allocation_group=group), ring(allocation_group=group)
        feed, drain = ring(), ring()
        load(named, x, 4)
        load(sibling, x, 3)
        most = ttl.block.fill(-2.0, shape=(1, 1))
        for turn in range(3):
            load(feed, x, turn)
            load(feed, x, 5)
            most = ttl.math.max(most, feed.wait())
            ttl.reset_all_dfbs(RESET, preserve=[named])
        drain.reserve().store(most)
        for column, dfb in enumerate((named, sibling, drain)):
            save(dfb, y, column)

    most = np.max([columns(n) for n in range(3)], axis=0)
    np.testing.assert_array_equal(run(body, 3), np.hstack([columns(4, 3), most]))


def test_a_release_that_is_left_out_comes_before_the_reset():
    def body(x, y):
        feed, drain = ring(), ring()
        load(feed, x, 1)
        value = -feed.wait()
        ttl.reset_dfbs(RESET, dfbs=[feed])
        load(feed, x, 2)
        drain.reserve().store(ttl.math.max(value, feed.wait()))
        save(drain, y, 0)

    np.testing.assert_array_equal(run(body, 1), np.maximum(-columns(1), columns(2)))


def two_phases(x, y):
    """Each phase takes 20 tiles, and `kept` 2 more."""
    narrow, narrow_out, kept = ring(1, 10), ring(1, 10), ring()
    wide, wide_out = ring(2, 5), ttl.make_dfb("f32", (1, 1), 5)
    for turn in range(2):
        load(narrow, x, turn)
        load(kept, x, 5 - turn)
        narrow_out.reserve().store(-narrow.wait())
        save(narrow_out, y, 4 * turn)
        ttl.reconfigure_dfbs(FIRST)
        wide_out.reserve().store(kept.wait() * 2)
        kept_out = ring()
        kept_out.reserve().store(wide_out.wait())
        load(wide, x, 2 + turn)
        save(wide, y, 4 * turn + 1)
        save(kept_out, y, 4 * turn + 3)
        ttl.reconfigure_dfbs(SECOND)


TWO_PHASES = np.hstack(
    [x for n in range(2) for x in (-columns(n), columns(2 + n, 3 + n), 2 * columns(5 - n))]
)


def test_phases_share_memory(chip):
    budget = f"--ttl-l1-budget {25 * 2048}"
    np.testing.assert_array_equal(run(two_phases, 8, options=budget), TWO_PHASES)
    with pytest.raises(tilewright.Error, match=f"they need {44 * 2048} bytes"):
        run(two_phases, 8, options=f"{budget} --no-ttl-reuse-user-dfbs")


def test_an_exported_launcher_has_the_same_phases(device, monkeypatch, tmp_path):
    monkeypatch.setenv("TTLANG_EMIT_RUNNER", str(tmp_path / "runner.py"))
    run(two_phases, 8)
    y = upload(np.zeros((32, 256)), device)
    runpy.run_path(str(tmp_path / "runner.py"))["run"]([upload(X, device), y])
    np.testing.assert_array_equal(download(y), TWO_PHASES)


def test_phases_share_indices():
    def body(x, y):
        for phase in (0, 1, 2):
            rings = [ring(blocks=1) for _ in "twelve rings"]
            for n, dfb in enumerate(rings):
                load(dfb, x, (n + phase) % 6)
            for n, dfb in enumerate(rings):
                save(dfb, y, 12 * phase + n)
            ttl.reconfigure_dfbs((FIRST, SECOND, DISCARD)[phase])

    with tilewright.checks(**{"buffer-count": "off"}):
        got = run(body, 36)
    np.testing.assert_array_equal(got, columns(*[(n + p) % 6 for p in range(3) for n in range(12)]))


def test_blocks_behind_one_another_wrap_in_their_own_ring():
    def body(x, y):
        early, beside, late = ring(3), ring(4, 1), ring(1, 3)
        load(early, x, 0)
        save(early, y, 0)
        ttl.reconfigure_dfbs(FIRST)
        load(beside, x, 0)
        for turn in range(2):
            a, b = late.reserve(), late.reserve()
            ttl.copy(x[0, 5 - turn], b).wait()
            ttl.copy(x[0, turn], a).wait()
            a.push()
            b.push()
            save(late, y, 3 + 2 * turn)
            save(late, y, 4 + 2 * turn)
        save(beside, y, 7)

    np.testing.assert_array_equal(run(body, 11), columns(0, 1, 2, 0, 5, 1, 4, 0, 1, 2, 3))


def test_sums_and_constants_live_through_phases(device):
    @ttl.operation(grid=(1, 1))
    def chain(x, y):
        left, right, late, out = ring(), ring(), ring(2), ring()
        total = ttl.block.fill(0.0, shape=(1, 1))
        for turn in range(3):
            load(left, x, turn)
            load(right, x, turn + 1)
            total = total + left.wait() @ right.wait()
            ttl.reconfigure_dfbs(FIRST)
            load(late, x, turn)
            sums = ttl.math.reduce_sum(late.wait(), dims=[1])
            out.reserve().store(ttl.block.broadcast(sums, dims=[1], shape=(1, 1)))
            save(out, y, turn)
            ttl.reset_all_dfbs(RESET)
        out.reserve().store(total)
        save(out, y, 3)

    x, y = integers((1, 4), bound=1), upload(np.zeros((32, 128)), device)
    chain(upload(x, device), y)
    tiles = np.hsplit(x, 4)
    want = [(tiles[n] + tiles[n + 1]).sum(1, keepdims=True).repeat(32, 1) for n in range(3)]
    want.append(sum(tiles[n] @ tiles[n + 1] for n in range(3)))
    np.testing.assert_array_equal(download(y), np.hstack(want))
    assert "install_buffer" in tilewright.last_run().sources["compute"]


def leaves_a_block(boundary):
    def body(x, y):
        spare, later = ring(), ring(2)
        for turn in range(2):
            load(spare, x, turn)
            load(spare, x, 5)
            save(spare, y, turn)
            ttl.reconfigure_dfbs(boundary)
        ttl.reconfigure_dfbs(SECOND)
        load(later, x, 2)
        save(later, y, 2)

    return body


def test_unread_blocks_are_dropped_only_if_asked():
    np.testing.assert_array_equal(run(leaves_a_block(DISCARD), 4), columns(0, 1, 2, 3))
    with pytest.raises(tilewright.Error, match="deadlock") as caught:
        run(leaves_a_block(FIRST), 4)
    assert "room in 'spare'" in str(caught.value)
    assert "waits at this reconfiguration" in str(caught.value)


def test_a_discard_keeps_what_a_later_turn_pops():
    def body(x, y):
        ahead = ring(blocks=3)
        for column in range(3):
            load(ahead, x, column)
        for turn in range(3):
            save(ahead, y, 2 - turn)
            ttl.reconfigure_dfbs(DISCARD)

    np.testing.assert_array_equal(run(body, 3), columns(2, 1, 0))


def test_blocks_that_lose_their_memory_count_as_unpopped():
    def body(x, y):
        early, late = ring(), ring(2)
        load(early, x, 0)
        load(early, x, 1)
        save(early, y, 0)
        ttl.reconfigure_dfbs(FIRST)
        load(late, x, 2)
        save(late, y, 1)

    with pytest.warns(tilewright.CheckWarning, match="2 tiles of 'early' are pushed, and 1 never"):
        np.testing.assert_array_equal(run(body, 3), columns(0, 2, 3))


def test_memory_that_changes_hands_is_unwritten():
    def body(x, y):
        early, late = ring(2), ring(2, 1)
        load(early, x, 0)
        save(early, y, 0)
        ttl.reconfigure_dfbs(FIRST)
        with late.reserve() as block:
            ttl.copy(x[0, 2], ttl.block.subview(block, offsets=(0, 0), shape=(1, 1))).wait()
        save(late, y, 2)

    with pytest.raises(tilewright.Error, match="'late'") as caught:
        run(body, 4)
    assert caught.value.check == "unwritten"


def test_external_code_cannot_use_memory_that_has_gone_to_another():
    def body(x, y):
        early, late = ring(), ttl.make_dfb("f32", (1, 1))
        load(early, x, 0)
        save(early, y, 0)
        ttl.reconfigure_dfbs(FIRST)
        ttl.call_extern_func(HEADER, "reserve_first", dfb_dependencies=[late], kernel=ALL[1])

    with pytest.raises(tilewright.Error, match="'early' is used while its memory belongs to 'late"):
        run(body, 1)


def test_external_code_finds_its_bytes_after_a_reset():
    def body(x, y):
        kept, between = ring(blocks=1), ring(blocks=1)
        load(kept, x, 4)
        ttl.reset_dfbs(RESET, dfbs=[kept])
        load(between, x, 1)
        save(between, y, 0)
        ttl.reset_all_dfbs(OTHER_RESET)
        ttl.call_extern_func(HEADER, "write_out", func_args=[kept, y, 1], kernel=ALL[1])

    np.testing.assert_array_equal(run(body, 2), columns(1, 4))


def test_a_barrier_orders_the_kernels_accesses():
    def body(x, y):
        outward, inward = ring(), ring()

        def read():
            load(outward, x, 3)
            save(outward, y, 0)
            ttl.reconfigure_dfbs(FIRST)

        def write():
            ttl.reconfigure_dfbs(FIRST)
            load(inward, y, 0)
            save(inward, y, 1)

        kernels(lambda: ttl.reconfigure_dfbs(FIRST), read, write)

    np.testing.assert_array_equal(run(body, 2), columns(3, 3))


def test_a_block_cannot_be_held_across_its_reset():
    def body(x, y):
        dfb = ring()
        with dfb.reserve() as block:
            ttl.reset_all_dfbs(RESET)  # reset
            ttl.copy(x[0, 0], block).wait()

    with fails_at("reset", "'dfb' is reset while this kernel holds", "acquired here"):
        run(body, 1)


def test_kernels_must_agree():
    def three(*calls):
        def body(x, y):
            a, b = ring(), ring()
            kernels(*(lambda call=call: call(a, b) for call in calls))

        run(body, 1, grid=(2, 1))

    def plain(a, b):
        ttl.reset_dfbs(RESET, dfbs=[a])  # plain

    def other(a, b):
        ttl.reset_dfbs(RESET, dfbs=[b])  # other

    def both(a, b):
        plain(a, b)
        ttl.reconfigure_dfbs(FIRST)

    def swapped(a, b):
        ttl.reconfigure_dfbs(FIRST)
        plain(a, b)

    def chosen(column):
        def call(a, b):
            if ttl.node(dims=2)[0] == column:
                ttl.reconfigure_dfbs(FIRST)  # chosen
            else:
                ttl.reconfigure_dfbs(SECOND)

        return call

    with fails_at("plain", "never comes to it"):
        three(plain, plain, lambda a, b: None)
    with fails_at("other", "name different buffers"):
        three(plain, plain, other)
    with fails_at("plain", "different orders"):
        three(both, both, swapped)
    with fails_at("chosen", "is at a different one"):
        three(chosen(0), chosen(0), chosen(1))


@pytest.mark.parametrize(
    ("pushes", "pops", "phrase"),
    [(3, 0, "3 more tiles of 'dfb' are pushed than popped, and it holds 2"), (1, 2, "popped than")],
)
def test_a_barrier_that_cannot_be_reached(pushes, pops, phrase):
    def body(x, y):
        dfb = ring()
        for column in range(pushes):
            load(dfb, x, column)
        for column in range(pops):
            save(dfb, y, column)
        ttl.reconfigure_dfbs(DISCARD)  # barrier

    with fails_at("barrier", "not every kernel can come", phrase):
        run(body, 2)


@pytest.mark.parametrize(
    ("phrase", "misuse"),
    {
        "are a tuple of": lambda dfb: ttl.DFBReset(list(ALL)),
        "two distinct": lambda dfb: ttl.DFBReset((ALL[0], ALL[1], ALL[1])),
        "True or False": lambda dfb: ttl.DFBReconfiguration(ALL, 1),
        "takes a ttl.DFBReset": lambda dfb: ttl.reset_all_dfbs(FIRST),
        "takes a ttl.DFBReconfiguration": lambda dfb: ttl.reconfigure_dfbs(RESET),
        "at least one": lambda dfb: ttl.reset_dfbs(RESET, dfbs=[]),
        "twice": lambda dfb: ttl.reset_dfbs(RESET, dfbs=[dfb, dfb]),
        "takes a dataflow buffer": lambda dfb: ttl.reset_all_dfbs(RESET, preserve=[3]),
    }.items(),
)
def test_bad_arguments(phrase, misuse):
    def body(x, y):
        misuse(ring())

    with pytest.raises(tilewright.Error, match=phrase):
        run(body, 1)


# A random program is steps before a loop, in it, and after it, on two nodes. A step is a kind, the
# buffers or the barrier that it concerns, and the nodes that take it.
TURNS = 3


def model(parts, shapes, node):
    """The columns that the node pops, by step and turn; None if the program would block."""
    queues, popped = [deque() for _ in shapes], {}
    for part, steps in enumerate(parts):
        for turn in range(TURNS if part == 1 else 1):
            for number, (kind, subject, nodes) in enumerate(steps):
                if node not in nodes:
                    continue
                if kind == "push" and len(queues[subject]) < shapes[subject][1]:
                    queues[subject].append((number + turn + part + node) % 4)
                elif kind == "pop" and queues[subject]:
                    popped[part, number, turn] = queues[subject].popleft(), shapes[subject][0]
                elif kind in ("push", "pop"):
                    return None
                elif kind == "reset":
                    queues = [deque() if n in subject else q for n, q in enumerate(queues)]
    return popped


def random_program(seed):
    rng = random.Random(seed)
    shapes = [(rng.randint(1, 3), rng.randint(1, 3)) for _ in range(6)]
    parts = [[], [], []]
    for _ in range(60):
        trial = [list(steps) for steps in parts]
        nodes, dfb = rng.choice([(0, 1)] * 5 + [(0,), (1,)]), rng.randrange(len(shapes))
        steps = rng.choice(trial)
        place = rng.randint(0, len(steps))
        kind = rng.choice(["pair"] * 4 + ["reconfigure"] * 2 + ["reset", "push", "pop"])
        if kind == "pair":
            steps.insert(min(len(steps), place + rng.choice([0, 0, 0, 2])), ("pop", dfb, nodes))
            steps.insert(place, ("push", dfb, nodes))
        else:
            subject = {"reset": rng.sample(range(len(shapes)), 2)}.get(kind, dfb)
            steps.insert(place, (kind, subject, nodes))
        fits = sum(map(len, trial)) <= 26
        if fits and all(model(trial, shapes, node) is not None for node in (0, 1)):
            parts = trial
    return parts, shapes


@pytest.mark.parametrize("seed", range(8))
def test_random_phases_agree_with_plain_queues(seed, unpopped_blocks):
    parts, shapes = random_program(seed)
    kinds = {"reset": ttl.DFBReset, "reconfigure": ttl.DFBReconfiguration}
    barriers = [[kinds[kind](ALL) if kind in kinds else None for kind, *_ in x] for x in parts]
    width = 3 * 26 * TURNS * 3

    def place(node, part, number, turn):
        return node * width + ((part * 26 + number) * TURNS + turn) * 3

    def body(x, y):
        rings = [ring(*shape) for shape in shapes]

        def take(part, turn, own):
            node = ttl.node(dims=1)
            for number, (kind, subject, nodes) in enumerate(parts[part]):
                if len(nodes) == 2 or node == nodes[0]:
                    if kind == own == "push":
                        load(rings[subject], x, (number + turn + part + node) % 4)
                    elif kind == own == "pop":
                        save(rings[subject], y, place(node, part, number, turn))
                    elif kind == "reset":
                        ttl.reset_dfbs(barriers[part][number], dfbs=[rings[n] for n in subject])
                    elif kind == "reconfigure":
                        ttl.reconfigure_dfbs(barriers[part][number])

        def kernel(own):
            def steps():
                take(0, 0, own)
                for turn in range(TURNS):
                    take(1, turn, own)
                take(2, 0, own)

            return steps

        kernels(kernel(None), kernel("push"), kernel("pop"))

    want = np.zeros((32, 64 * width))
    for node in (0, 1):
        for step, (column, count) in model(parts, shapes, node).items():
            first = 32 * place(node, *step)
            want[:, first : first + 32 * count] = columns(*range(column, column + count))
    np.testing.assert_array_equal(run(body, 2 * width, grid=(2, 1)), want)
