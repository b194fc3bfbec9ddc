"""Tensors whose padding is poisoned, and the comparison of a result with its golden function."""

import math

import torch

import ttnn

FLOATS = [ttnn.bfloat16, ttnn.float32]
INTEGERS = [ttnn.int32, ttnn.uint32, ttnn.uint16, ttnn.uint8]


def upload(values, device, dtype=ttnn.bfloat16, **keywords):
    """Its padding is NaN or 255, so a result that depends on padding is wrong."""
    unpadded = keywords.setdefault("layout", ttnn.TILE_LAYOUT) == ttnn.ROW_MAJOR_LAYOUT
    if dtype not in FLOATS + INTEGERS or unpadded or device is None:
        return ttnn.from_torch(values, dtype, device=device, **keywords)
    tensor = ttnn.from_torch(values, dtype, device=device, **keywords)
    padded = torch.full(tensor.padded_shape, math.nan if dtype in FLOATS else 255.0).double()
    real = values.reshape((1,) * (padded.ndim - values.ndim) + values.shape)
    padded[tuple(map(slice, real.shape))] = real.double()
    whole = ttnn.from_torch(padded, dtype, layout=ttnn.TILE_LAYOUT)
    tensor._native.copy_pages(0, whole._native, 0, tensor.buffer_num_pages())
    return tensor


class Maker:
    """Random tensors, all of which stay alive, so that each has a new address."""

    def __init__(self, device, dtype=ttnn.bfloat16, **keywords):
        self.device, self.dtype, self.keywords = device, dtype, keywords
        self.generator = torch.Generator().manual_seed(0)
        self.kept = []

    def __call__(self, *shape, low=-2.0, high=3.0, dtype=None, whole=False):
        dtype = dtype or self.dtype
        values = torch.rand(shape, generator=self.generator, dtype=torch.float64)
        if dtype in INTEGERS and dtype != ttnn.int32:
            low = max(low, 0)
        values = values * (high - low) + low
        if whole or dtype in INTEGERS:
            values = values.floor()
        self.kept.append(upload(values, self.device, dtype, **self.keywords))
        return self.kept[-1]


def indices(values, device):
    rows = torch.tensor(values)
    return ttnn.from_torch(rows, ttnn.int32, layout=ttnn.ROW_MAJOR_LAYOUT, device=device)


def by_user(tensor):
    """[1, users, heads, size] with a shard for each user, as a decode step has its tokens."""
    _, users, *shard = tensor.padded_shape
    grid = tensor.device().compute_with_storage_grid_size()
    cores = ttnn.num_cores_to_corerangeset(users, grid, True)
    shards = ttnn.ShardSpec(cores, shard, ttnn.ShardOrientation.ROW_MAJOR)
    layout = ttnn.TensorMemoryLayout.HEIGHT_SHARDED
    return ttnn.to_memory_config(tensor, ttnn.MemoryConfig(layout, ttnn.BufferType.L1, shards))


def in_torch(value):
    if isinstance(value, list):
        return [in_torch(item) for item in value]
    return ttnn.to_torch(value) if isinstance(value, ttnn.Tensor) else value


def golden_of(operation, *arguments, **keywords):
    named = {key: in_torch(value) for key, value in keywords.items()}
    return ttnn.get_golden_function(operation)(*map(in_torch, arguments), **named)


def assert_matches(result, expected, atol=2e-5, rtol=0):
    """Both sides are rounded once, so they may be neighbours: 2^-7 apart in bfloat16.

    In float32, a few roundings of values below 100 stay under `atol`.
    """
    if isinstance(expected, list):
        for each, wanted in zip(result, expected, strict=True):
            assert_matches(each, wanted, atol, rtol)
        return
    actual = ttnn.to_torch(result)
    assert (actual.shape, actual.dtype) == (expected.shape, expected.dtype)
    rtol += {torch.bfloat16: 2**-7, torch.float32: 2**-19}.get(actual.dtype, 0)
    torch.testing.assert_close(actual.double(), expected.double(), rtol=rtol, atol=atol)


def check(operation, *arguments, atol=2e-5, rtol=0, **keywords):
    expected = golden_of(operation, *arguments, **keywords)
    result = operation(*arguments, **keywords)
    assert_matches(result, expected, atol, rtol)
    return result
