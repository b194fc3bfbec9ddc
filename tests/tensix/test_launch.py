"""Whole launches: determinism, time, and how they end."""

import os
import signal
import threading

import numpy as np
import pytest

import tilewright
import ttl
import ttnn
from harness import data, download, fails_at, integers, run_kernel, upload


@ttl.operation(grid=(4, 3))
def smooth(a, y):
    """Two passes, the second over what the first wrote; each node takes a row of tiles."""
    columns = a.shape[1] // 32
    a_dfb = ttl.make_dataflow_buffer_like(a, shape=(1, 2))
    y_dfb = ttl.make_dataflow_buffer_like(y, shape=(1, 2))
    written = ttl.make_dataflow_buffer_like(y, shape=(1, 1), block_count=1)

    @ttl.compute()
    def compute():
        for _ in range(columns):
            with a_dfb.wait() as x, y_dfb.reserve() as result:
                result.store(ttl.math.sigmoid(x) + x * x)

    @ttl.datamovement()
    def read():
        for source in (a, y):
            if source is y:
                written.wait().pop()
            for column in range(0, columns, 2):
                with a_dfb.reserve() as block:
                    ttl.copy(source[ttl.node(dims=1), column : column + 2], block).wait()

    @ttl.datamovement()
    def write():
        for turn in range(2):
            for column in range(0, columns, 2):
                with y_dfb.wait() as block:
                    ttl.copy(block, y[ttl.node(dims=1), column : column + 2]).wait()
            if turn == 0:
                written.reserve().push()


def run_smooth(x, **placement):
    device = ttnn.open_device()
    a, y = (upload(x, device, ttnn.float32, **placement) for _ in range(2))
    smooth(a, y)
    return download(y), tilewright.last_run()


@pytest.mark.parametrize(
    "config", [ttnn.DRAM_MEMORY_CONFIG, ttnn.L1_MEMORY_CONFIG], ids=["DRAM", "L1"]
)
def test_bytes_and_cycles_do_not_depend_on_the_threads(chip, config, monkeypatch):
    x = data((12, 200))
    outcomes = set()
    for threads in (1, 2, 2, 3, 8):
        monkeypatch.setenv("TILEWRIGHT_THREADS", str(threads))
        got, report = run_smooth(x, memory_config=config)
        outcomes.add((got.tobytes(), report.cycles))
    assert len(outcomes) == 1
    assert report.chip == chip
    want = x
    for _ in range(2):
        want = 1 / (1 + np.exp(-want)) + want * want
    np.testing.assert_allclose(got, want, rtol=2**-7)  # The FPU reads 9 and 10 bits of mantissa.


def test_double_buffering_hides_the_transfers():
    def negate(feed, out):
        for _ in range(16):
            with feed.wait() as x, out.reserve() as result:
                result.store(-x)

    cycles = []
    for depth in (1, 2):
        run_kernel(negate, [[data((2, 4))] * 16], (2, 4), results=16, depth=depth)
        cycles.append(tilewright.last_run().cycles)
    assert cycles[1] < 0.9 * cycles[0]


def test_no_launch_beats_the_bandwidth_of_dram(chip):
    x = upload(data((32, 32)), ttnn.open_device())
    ttnn.add(x, x)
    report = tilewright.last_run()
    assert (report.dram_bytes_read, report.dram_bytes_written) == (2 * 2**21, 2**21)
    peak = {"wormhole": 288e9, "blackhole": 512e9}[chip]
    assert 0.25 * peak < 3 * 2**21 / report.seconds < peak


def test_ctrl_c_ends_a_launch(device, monkeypatch, request):
    monkeypatch.setenv("TILEWRIGHT_SPIN_LIMIT", str(10**15))

    @ttl.operation(grid=(1, 1))
    def endless(a):
        @ttl.datamovement()
        def spin():
            x = ttl.node(dims=1)
            for _ in range(2**30):
                for _ in range(2**30):
                    x = (x * 5 + 1) % 1009
                    assert x != 252  # The fixed point, which no other value leads to.

    x = upload(integers((1, 1)), device)
    timer = threading.Timer(1.0, os.kill, (os.getpid(), signal.SIGINT))
    timer.start()
    with pytest.raises(KeyboardInterrupt):
        endless(x)
    timer.join()
    np.testing.assert_array_equal(download(ttnn.add(x, x)), 2 * download(x))


def test_bad_variables(device, monkeypatch):
    x = upload(data((1, 1)), device)
    monkeypatch.setenv("TILEWRIGHT_THREADS", "many")
    with fails_at("threads", "TILEWRIGHT_THREADS", "'many'"):
        ttnn.add(x, x)  # threads
    monkeypatch.setenv("TILEWRIGHT_CHIP", "grayskull")
    with fails_at("chip", "'grayskull'", "'blackhole'"):
        ttnn.open_device()  # chip
