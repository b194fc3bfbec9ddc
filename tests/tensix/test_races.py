"""The race detector: against a graph of what orders what, and as TT-Lang programs meet it."""

import itertools
import random

import numpy as np
import pytest

import tilewright
import ttl
import ttnn
from harness import download, fails_at, integers, upload
from metalium import cb, grid, reader, run, semaphore, tensor, writer

NODES, PAGES = 3, 3
READ, WRITE, SIGNAL, AWAIT, PUSH, POP, DAWDLE = range(7)

# Steps come as runtime arguments, so that one compilation serves all programs. A semaphore counts
# the signals of one sender to one processor; buffer `side` carries tokens from that processor.
INTERPRETER = """
const uint32_t side = noc_index, scratch = get_write_ptr(2) + 64 * side;
for (uint32_t i = 1; i < get_arg_val<uint32_t>(0); i += 3) {
    const uint32_t a = get_arg_val<uint32_t>(i + 1), b = get_arg_val<uint32_t>(i + 2);
    switch (get_arg_val<uint32_t>(i)) {
    case 0: noc_async_read(t0.get_noc_addr(a, 32 * b), scratch, 32);
            noc_async_read_barrier(); break;
    case 1: noc_async_write(scratch, t0.get_noc_addr(a, 32 * b), 32);
            noc_async_write_barrier(); break;
    case 2: noc_semaphore_inc(get_noc_addr(worker_logical_col_to_virtual_col[a],
                worker_logical_row_to_virtual_row[0], get_semaphore(b)), 1); break;
    case 3: noc_semaphore_wait_min((volatile uint32_t*)get_semaphore(a), b); break;
    case 4: cb_reserve_back(side, 1); cb_push_back(side, 1); break;
    case 5: cb_wait_front(1 - side, 1); cb_pop_front(1 - side, 1); break;
    case 6: for (volatile uint32_t n = 0; n < a; n = n + 1); break;
    }
}
noc_async_atomic_barrier();
"""


def random_program(seed):
    """The steps of each (node, side), and whether two accesses conflict with no path between."""
    rng = random.Random(seed)
    processors = list(itertools.product(range(NODES), range(2)))
    steps = {each: [] for each in processors}
    past = {each: set() for each in processors}  # The accesses from which a path leads to it.
    accesses, sent, racy = [], {}, False
    here = rng.choice(processors)
    for _ in range(40):
        choice = rng.random()
        if choice < 0.4:
            kind, place = rng.choice([READ, WRITE]), (rng.randrange(PAGES), rng.randrange(2))
            racy |= any(
                other == place and WRITE in (kind, other_kind) and index not in past[here]
                for index, (other_kind, other) in enumerate(accesses)
            )
            past[here].add(len(accesses))
            accesses.append((kind, place))
            steps[here] += [kind, *place]
        elif choice < 0.5:
            steps[rng.choice(processors)] += [DAWDLE, rng.randrange(3000), 0]
        elif choice < 0.55:
            here = rng.choice(processors)
        else:
            there = rng.choice([each for each in processors if each != here])
            if there[0] == here[0]:
                steps[here] += [PUSH, 0, 0]
                steps[there] += [POP, 0, 0]
            else:
                id = 2 * processors.index(here) + there[1]
                sent[there, id] = sent.get((there, id), 0) + 1
                steps[here] += [SIGNAL, there[0], id]
                steps[there] += [AWAIT, id, sent[there, id]]
            past[there] |= past[here]
            here = there if rng.random() < 0.95 else here
    return steps, racy


def test_a_race_is_reported_exactly_when_no_path_orders_two_accesses(device, monkeypatch):
    pages = tensor(device, np.zeros((PAGES, 16), np.uint32))
    cores = grid(NODES)
    # All pages hold zeros.
    monkeypatch.setenv("TILEWRIGHT_CHECKS", "equal-writes=error,unwritten=off,unpopped=off")
    verdicts = []
    for seed in range(300):
        steps, racy = random_program(seed)
        kernels = [
            make(
                INTERPRETER,
                cores,
                args=lambda x, y, s=side, steps=steps: [len(steps[x, s]) + 1, *steps[x, s]],
            )
            for side, make in enumerate((reader, writer))
        ]
        try:
            run(
                [pages],
                *kernels,
                cbs=[cb(index, 40, cores, page_size=64) for index in range(3)],
                semaphores=[semaphore(id, cores) for id in range(4 * NODES)],
            )
            report = ""
        except tilewright.Error as error:
            report = str(error)
        found = "race: page" in report or "[equal-writes]" in report
        assert found if racy else report == "", (seed, report)
        verdicts.append(racy)
    assert 50 < sum(verdicts) < 250


@pytest.mark.parametrize("config", [ttnn.DRAM_MEMORY_CONFIG, ttnn.L1_MEMORY_CONFIG])
def test_two_nodes_write_different_data_to_one_page(device, config):
    @ttl.operation(grid=(2, 1))
    def both(a, y):
        passing = ttl.make_dataflow_buffer_like(a, shape=(1, 1))

        @ttl.datamovement()
        def move():
            with passing.reserve() as block:
                ttl.copy(a[0, ttl.node(dims=1)], block).wait()
                ttl.copy(block, y[0, 2]).wait()  # write

    a, y = (ttnn.to_memory_config(upload(integers((1, 3)), device), config) for _ in range(2))
    with fails_at("write", "race: page 2 of 'y' is written", "node (1, 0)", "node (0, 0) starts"):
        both(a, y)


@pytest.mark.parametrize("shift", [0, 1])
def test_an_operation_called_in_place_races_only_across_nodes(device, shift):
    @ttl.operation(grid=(2, 1))
    def negate(a, y):
        loaded, negated = (ttl.make_dataflow_buffer_like(a, shape=(1, 1)) for _ in range(2))

        @ttl.datamovement()
        def read():
            with loaded.reserve() as block:
                ttl.copy(a[0, ttl.node(dims=1)], block).wait()

        @ttl.compute()
        def compute():
            with loaded.wait() as x, negated.reserve() as result:
                result.store(-x)

        @ttl.datamovement()
        def write():
            with negated.wait() as block:
                ttl.copy(block, y[0, (ttl.node(dims=1) + shift) % 2]).wait()  # write

    values = integers((1, 2))
    x = upload(values, device)
    if shift:
        with fails_at("write", "race: page", "against a read", "kernel 'read'"):
            negate(x, x)
    else:
        negate(x, x)
        np.testing.assert_array_equal(download(x), -values)
