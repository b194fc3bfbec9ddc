"""A trace records launches without running them, and replays them on the same addresses."""

import gc
import weakref

import numpy as np
import pytest

import tilewright
import ttl
import ttnn
from harness import fails_at
from tilewright import _profile

L1 = ttnn.L1_MEMORY_CONFIG


def values(seed, shape=(64, 96)):
    return np.random.default_rng(seed).integers(-9, 10, shape).astype(np.float32)


def captured(device, step):
    step()
    trace = ttnn.begin_trace_capture(device, cq_id=0)
    result = step()
    ttnn.end_trace_capture(device, trace, cq_id=0)
    return trace, result


@ttl.operation(grid=(1, 1))
def doubled(x, out):
    source = ttl.make_dataflow_buffer_like(x, shape=(2, 3))
    result = ttl.make_dataflow_buffer_like(out, shape=(2, 3))
    with source.reserve() as block:
        ttl.copy(x[0:2, 0:3], block).wait()
    with source.wait() as block, result.reserve() as twice:
        twice.store(block + block)
    with result.wait() as block:
        ttl.copy(block, out[0:2, 0:3]).wait()


@pytest.mark.parametrize("place", [ttnn.DRAM_MEMORY_CONFIG, L1])
def test_each_replay_takes_new_input_through_freed_intermediates(device, place):
    x = ttnn.from_numpy(values(0), device=device, memory_config=place)

    def step():
        out = ttnn.empty_like(x)
        doubled(ttnn.relu(ttnn.neg(x)), out)
        return ttnn.abs(ttnn.subtract(out, x))

    with tilewright.profile() as eager:
        step()
    trace, y = captured(device, step)
    for seed in (1, 2):
        new = values(seed)
        ttnn.copy_host_to_device_tensor(ttnn.from_numpy(new), x, cq_id=1)
        ttnn.wait_for_event(0, ttnn.record_event(device, 1))
        with tilewright.profile() as replay:
            ttnn.execute_trace(device, trace, blocking=False)
        np.testing.assert_array_equal(ttnn.to_numpy(y), abs(2 * np.maximum(-new, 0) - new))
        assert [row.operation for row in replay.rows] == [row.operation for row in eager.rows]
        assert replay.cycles == eager.cycles


def test_the_capture_runs_nothing_and_holds_no_memory(device):
    count = ttnn.from_numpy(np.zeros((32, 32), np.float32), device=device, memory_config=L1)
    used = ttnn.get_memory_view(device, ttnn.BufferType.L1).total_bytes_allocated_per_bank
    trace, _ = captured(device, lambda: ttnn.add_(count, ttnn.ones_like(count)))
    assert ttnn.get_memory_view(device, ttnn.BufferType.L1).total_bytes_allocated_per_bank == used
    for expected in (1, 2, 3):
        assert ttnn.to_numpy(count)[0, 0] == expected
        ttnn.execute_trace(device, trace)


def test_a_tensor_at_the_address_of_a_freed_input_stands_for_it(device):
    x = ttnn.from_numpy(values(0), device=device, memory_config=L1)
    ttnn.neg(x, memory_config=ttnn.DRAM_MEMORY_CONFIG)
    spec, address = x.spec, x.buffer_address()
    trace = ttnn.begin_trace_capture(device)
    y = ttnn.neg(x, memory_config=ttnn.DRAM_MEMORY_CONFIG)
    ttnn.deallocate(x)
    again = ttnn.allocate_tensor_on_device(spec, device)
    ttnn.end_trace_capture(device, trace)
    assert again.buffer_address() == address
    ttnn.copy_host_to_device_tensor(ttnn.from_numpy(values(3)), again)
    ttnn.execute_trace(device, trace)
    np.testing.assert_array_equal(ttnn.to_numpy(y), -values(3))


def test_a_tensor_that_a_replay_overwrites_is_reported(device):
    x = ttnn.from_numpy(values(0), device=device)
    trace, y = captured(device, lambda: ttnn.abs(ttnn.neg(x)))
    late = ttnn.from_numpy(values(1), device=device)  # Where the result of `neg` lay.
    ttnn.execute_trace(device, trace)
    np.testing.assert_array_equal(ttnn.to_numpy(y), abs(values(0)))
    with pytest.warns(tilewright.CheckWarning, match="a trace's replay has overwritten"):
        ttnn.to_numpy(late)
    with pytest.raises(tilewright.Error, match="a trace's replay used its memory"):
        ttnn.neg(late)


def test_a_mesh_replays_on_every_device():
    mesh = ttnn.open_mesh_device(ttnn.MeshShape(1, 2))
    x = ttnn.from_numpy(values(0), device=mesh, mesh_mapper=ttnn.ShardTensorToMesh(mesh, 0))
    trace, y = captured(mesh, lambda: ttnn.neg(x))
    new = ttnn.from_numpy(values(1), mesh_mapper=ttnn.ShardTensorToMesh(mesh, 0))
    ttnn.copy_host_to_device_tensor(new, x)
    ttnn.execute_trace(mesh, trace)
    joined = ttnn.to_numpy(y, mesh_composer=ttnn.ConcatMeshToTensor(mesh, 0))
    np.testing.assert_array_equal(joined, -values(1))


def test_what_a_card_refuses_within_a_capture(device):
    x = ttnn.from_numpy(values(0), device=device)
    trace = ttnn.begin_trace_capture(device)
    with pytest.warns(tilewright.CheckWarning, match="only programs that have run before"):
        ttnn.neg(x)
    with pytest.warns(tilewright.CheckWarning, match="refuses writes"):
        constant = ttnn.from_numpy(values(1), device=device)
    with tilewright.checks(card="off"):
        y = ttnn.add(x, constant)
    del constant
    for call, message in (
        (lambda: ttnn.to_numpy(x), "cannot be read while its device captures"),
        (lambda: ttnn.begin_trace_capture(device), "capturing a trace already"),
        (lambda: ttnn.execute_trace(device, trace), "while one is being captured"),
    ):
        with pytest.raises(tilewright.Error, match=message):
            call()
    ttnn.end_trace_capture(device, trace)
    ttnn.execute_trace(device, trace)
    np.testing.assert_array_equal(ttnn.to_numpy(y), values(0) + values(1))
    ttnn.release_trace(device, trace)
    with fails_at("here", "the trace has been released"):
        ttnn.execute_trace(device, trace)  # here


def test_an_intermediate_may_be_freed_in_the_middle_of_a_replay(device, monkeypatch):
    x, kept = ttnn.from_numpy(values(0), device=device), []

    def step():
        kept.append(x + x)
        return kept[-1] * x

    trace, result = captured(device, step)
    monkeypatch.setattr(_profile, "after_launch", lambda reports: kept.clear())
    ttnn.execute_trace(device, trace)
    np.testing.assert_array_equal(ttnn.to_numpy(result), 2 * values(0) ** 2)


def test_a_call_keeps_no_tensor_for_the_garbage_collector(device):
    out = ttnn.from_numpy(values(0), device=device)
    doubled(ttnn.from_numpy(values(1), device=device), out)
    gc.disable()
    try:
        x = ttnn.from_numpy(values(2), device=device)
        doubled(x, out)
        alive = weakref.ref(x)
        del x
        assert alive() is None
    finally:
        gc.enable()
