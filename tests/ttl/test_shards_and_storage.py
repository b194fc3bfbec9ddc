"""Tensors that stay in L1: `ttl.SRAMStorage`, and the shards that external functions are given."""

from pathlib import Path

import numpy as np
import pytest

import tilewright
import ttl
import ttnn
from harness import download, fails_at, integers, upload

HEADER = Path(__file__).parent / "external/shards.hpp"
COMPUTE, MOVEMENT = ttl.KernelKind.COMPUTE, ttl.KernelKind.DATA_MOVEMENT
ROWS = np.arange(128, dtype=np.uint8).reshape(2, 64) * 3


def sharded(array, device, shard=(1, 64), kind=ttnn.TensorMemoryLayout.HEIGHT_SHARDED):
    last = ttnn.CoreCoord(array.size // (shard[0] * shard[1]) - 1, 0)
    cores = ttnn.CoreRangeSet([ttnn.CoreRange(ttnn.CoreCoord(0, 0), last)])
    spec = ttnn.ShardSpec(cores, shard, ttnn.ShardOrientation.ROW_MAJOR)
    config = ttnn.MemoryConfig(kind, ttnn.BufferType.L1, spec)
    return ttnn.from_numpy(array, layout=ttnn.ROW_MAJOR_LAYOUT, device=device, memory_config=config)


@ttl.operation(grid=(2, 1))
def mirror_twice(x, between, y):
    ttl.call_extern_func(HEADER, "reverse_bytes", func_args=[x, between, 64], kernel=COMPUTE)
    ttl.call_extern_func(HEADER, "reverse_bytes", func_args=[between, y, 40], kernel=COMPUTE)


@pytest.mark.parametrize("by_columns", [False, True])
def test_a_compute_kernel_reaches_its_own_shard(device, by_columns):
    layout = ((1, 64), ttnn.TensorMemoryLayout.WIDTH_SHARDED) if by_columns else ()
    x = ROWS.reshape(1, 128) if by_columns else ROWS
    tensors = [sharded(each, device, *layout) for each in (x, 0 * x, 0 * x)]
    mirror_twice(*tensors)
    want = np.hstack([ROWS[:, 24:], 0 * ROWS[:, :24]])
    np.testing.assert_array_equal(ttnn.to_numpy(tensors[2]).reshape(2, 64), want)


@pytest.mark.parametrize("callee", ["increment", "sign"])
def test_the_compute_processors_race_if_their_stores_differ(device, callee):
    @ttl.operation(grid=(1, 1))
    def change(x):
        ttl.call_extern_func(HEADER, callee, func_args=[x], kernel=COMPUTE)

    with pytest.raises(tilewright.Error, match="race"):
        change(sharded(ROWS, device))


def test_a_node_without_a_shard(device):
    def body(first):
        def change(x):
            if first == 0 or ttl.node(dims=1) >= first:
                ttl.call_extern_func(HEADER, "mark", func_args=[x, 7], kernel=COMPUTE)  # call

        return ttl.operation(grid=(3, 1))(change)

    with fails_at("call", "node (2, 0) has no shard of 'x'"):
        body(0)(sharded(ROWS, device))
    with fails_at("call", "no shard of 'x'"):
        body(1)(sharded(ROWS, device))


def test_each_kernel_may_have_arguments_of_its_own(device):
    def marked(mapping, **keywords):
        @ttl.operation(grid=(1, 1))
        def change(x):
            given = {kernel: [x, *numbers] for kernel, numbers in mapping.items()}
            ttl.call_extern_func(HEADER, "mark", func_args=given, **keywords)  # call

        x = sharded(0 * ROWS, device)
        change(x)
        return ttnn.to_numpy(x)[0, :10].tolist()

    mapping = {COMPUTE: [7], MOVEMENT: [4, 8], ttl.PIPE_SOURCE_KERNEL: [9, 5]}
    assert marked(mapping, kernel=tuple(mapping)) == [0, 7, 0, 0, 8, 0, 0, 0, 0, 5]
    with fails_at("call", "the keys of func_args"):
        marked(mapping, kernel=COMPUTE)
    with fails_at("call", "mapped to several kernels is not supported"):
        marked(mapping, kernel=tuple(mapping), result_type=ttl.ScalarType.I32)


STATE = {
    "shape": (64, 32),
    "shard_shape": (32, 32),
    "nodes": ((0, 0), (1, 0)),
    "dtype": ttnn.bfloat16,
    "layout": ttnn.TILE_LAYOUT,
}


@ttl.operation(grid=(2, 1))
def accumulate(x, state):
    old = ttl.make_tensor_backed_dfb(state, shape=(1, 1))
    feed, new = (ttl.make_dataflow_buffer_like(x, shape=(1, 1)) for _ in "ab")
    old.publish()
    ttl.copy(x[ttl.node(dims=1), 0], feed.reserve())
    with old.wait() as total, new.reserve() as result:
        result.store(total * 2 + feed.wait())
    ttl.copy(new.wait(), state[ttl.node(dims=1), 0])


def test_a_stored_tensor_outlives_launches(device):
    inputs = [integers((2, 1), seed) for seed in range(3)]
    with ttl.SRAMStorage(device=device) as storage:
        state = storage.tensor(**STATE, addressing="per-node")
        with fails_at("early", "open for declarations"):
            accumulate(upload(inputs[0], device), state)  # early
        storage.allocate()
        for x in inputs:
            accumulate(upload(x, device), state=state)
        got = storage.submit(download, state)
        with fails_at("late", "that is allocated"):
            storage.tensor(**STATE)  # late
    np.testing.assert_array_equal(got, 4 * inputs[0] + 2 * inputs[1] + inputs[2])
    with fails_at("closed", "is closed"):
        storage.submit(download, state)  # closed
    with fails_at("lacking", "'ttl.SRAMStorage.requirements'"):
        storage.requirements()  # lacking


def test_a_storage_takes_all_its_memory_or_none(device):
    large = STATE | {"shape": (32, 32 * 400), "shard_shape": (32, 32 * 400), "nodes": [(0, 0)]}
    kept = []
    for count in (2, 1, 1):
        kept.append(ttl.SRAMStorage(device=device))
        for _ in range(count):
            kept[-1].tensor(**large, initialize="uninitialized")
        if count == 2:
            with pytest.raises(tilewright.Error, match="L1"):
                kept[-1].allocate()
        else:
            kept[-1].allocate()
            kept[-1].close()


@pytest.mark.parametrize(
    ("phrase", "change"),
    [
        ("distinct pairs", {"nodes": [(0, 0), (0, 0)]}),
        ("distinct pairs", {"nodes": [(0, 99)]}),
        ("tuple of integers", {"shape": (64.0, 32)}),
        ("addressing must be", {"addressing": "some"}),
        ("initialize must be", {"initialize": "ones"}),
        ("sharding must be", {"sharding": ttnn.TensorMemoryLayout.INTERLEAVED}),
    ],
)
def test_bad_declarations(device, phrase, change):
    with fails_at("here", phrase):
        ttl.SRAMStorage(device=device).tensor(**STATE | change)  # here
