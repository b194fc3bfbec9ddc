"""ttl.signpost, and the lines of Python that the generated C++ is traced back to."""

import contextlib
import re

import numpy as np
import pytest

import tilewright
import ttl
from harness import compute_source, data, download, fails_at, run_kernel, upload


def unmarked(_):
    return contextlib.nullcontext()


def calls_in_zones(source):
    """The calls of the kernel in order, each with the names of the zones round it."""
    zones, calls = [], []
    for line in source.partition("void kernel_main")[2].splitlines()[1:-1]:
        if line.strip().startswith("}"):
            zones.pop()
        if line.endswith("{"):
            zones.append(None)
        elif named := re.search(r'DeviceZoneScopedN\("ttl_(.*)"\)', line):
            zones[-1] = named[1]
        elif called := re.match(r" *(\w+)[<(]", line):
            calls.append((called[1], [zone for zone in zones if zone]))
    return calls


def attention(mark):
    def body(queries, keys, out):
        with mark("all"):
            with mark("wait"):
                q = queries.wait()
            total = ttl.block.fill(0, (2, 2))
            for _ in range(3):
                with mark("step"), keys.wait() as k, mark("product"):
                    total += q @ k
            with mark("exp"):
                weights = ttl.math.exp(total * 0.125)
            result = out.reserve()
            with mark("store"):
                result.store(ttl.math.tanh(weights))

    return body


@pytest.mark.parametrize("options", ["", "--no-ttl-maximize-dst"])
def test_signposts_change_no_call_no_result_and_no_cycle(options):
    inputs = [[data((2, 2))], [data((2, 2), seed) for seed in range(3)]]
    outcomes = []
    for mark in (unmarked, ttl.signpost):
        result = run_kernel(attention(mark), inputs, (2, 2), options=options)
        calls = [call for call, _ in calls_in_zones(compute_source())]
        outcomes.append((result.tobytes(), calls, tilewright.last_run().cycles))
    assert outcomes[0] == outcomes[1]


def test_each_part_of_a_fused_expression_is_in_its_own_signpost():
    run_kernel(attention(ttl.signpost), [[data((2, 2))], [data((2, 2))] * 3], (2, 2))
    zones = dict(calls_in_zones(compute_source()))
    assert zones["matmul_block"] == ["all", "step", "product"]
    assert zones["exp_tile_init"] == zones["exp_tile"] == ["all", "exp"]
    assert zones["tanh_tile"] == zones["pack_tile"] == ["all", "store"]
    assert zones["cb_reserve_back"] == ["all"]


def test_values_and_blocks_outlive_their_signposts(device):
    @ttl.operation(grid=(2, 1))
    def operation(source, result):
        dfb = ttl.make_dataflow_buffer_like(source, (1, 1))

        @ttl.datamovement()
        def move():
            with ttl.signpost('a "name" \\ */\n'), ttl.signpost(""):
                zone = [1, 0, 2][ttl.node(dims=1)]
                block = dfb.reserve()
                for step in range(zone + 2):
                    with ttl.signpost("inner"):
                        if step > zone:
                            break
            ttl.copy(source[zone, 0], block).wait()
            ttl.copy(block, result[1 - zone, 0]).wait()

    values = data((2, 1))
    result = upload(np.zeros_like(values), device)
    operation(upload(values, device), result)
    np.testing.assert_array_equal(download(result), np.roll(values, 32, axis=0))


@pytest.mark.usefixtures("unpopped_blocks")
def test_a_unified_body_has_each_signpost_where_its_work_is(device):
    @ttl.operation(grid=(1, 1))
    def operation(tensor):
        feed, out = (ttl.make_dataflow_buffer_like(tensor, (1, 1)) for _ in range(2))
        with ttl.signpost("both"):
            with ttl.signpost("copy"):
                ttl.copy(tensor[0, 0], feed.reserve())
            out.reserve().store(-feed.wait())
        with ttl.signpost("empty"):
            pass

    operation(upload(data((1, 1)), device))
    sources = tilewright.last_run().sources
    names = {kernel: re.findall(r'"ttl_(\w+)"', text) for kernel, text in sources.items()}
    assert names == {"move": ["both", "copy"], "compute": ["both", "empty"], "send": []}
    assert dict(calls_in_zones(sources["move"]))["noc_async_read_barrier"] == ["both", "copy"]


def test_a_name_must_be_a_string():
    def body(_):
        with ttl.signpost(3):  # here
            pass

    with fails_at("here", "a signpost's name is a string"):
        run_kernel(body, [], (1, 1))
