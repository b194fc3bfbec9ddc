"""A tensor's members on the host, its text, and its files."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch

import tilewright
import ttnn

VALUES = np.random.default_rng(0).integers(0, 100, (3, 40)).astype(np.float32)
STORED = Path(__file__).with_name("version_1.tensorbin")


def test_constructors_and_moves(device):
    x = ttnn.Tensor(VALUES.ravel().tolist(), [3, 40], ttnn.bfloat16, ttnn.ROW_MAJOR_LAYOUT)
    there = x.to(ttnn.TILE_LAYOUT).to(device, ttnn.L1_MEMORY_CONFIG)
    assert (there.layout, there.memory_config()) == (ttnn.TILE_LAYOUT, ttnn.L1_MEMORY_CONFIG)
    assert ttnn.is_tensor_storage_on_device(there) and ttnn.has_tile_padding(there)
    assert there.cpu().storage_type() == ttnn.StorageType.HOST
    assert ttnn.Tensor(there).to_list() == VALUES.tolist()
    assert (
        ttnn.to_dtype(ttnn.Tensor(-VALUES / 8), ttnn.int32).to_list()
        == np.trunc(-VALUES / 8).tolist()
    )
    spec = ttnn.TensorSpec((3, 40), x.dtype, there.layout, buffer_type=ttnn.BufferType.L1)
    assert ttnn.allocate_tensor_on_device(spec, device).spec == there.spec
    room = ttnn.allocate_tensor_on_host(there.spec, device)
    ttnn.copy_device_to_host_tensor(there, room)
    assert ttnn.to_torch(room.reshape(1, 1, 3, 40), torch_rank=2).tolist() == VALUES.tolist()
    with pytest.raises(tilewright.Error, match="must have the same dtype"):
        ttnn.copy_host_to_device_tensor(ttnn.from_numpy(VALUES), there)


def test_pad_value_fills_the_padding(device):
    source = torch.from_numpy(VALUES)
    x = ttnn.from_torch(source, layout=ttnn.TILE_LAYOUT, pad_value=-7, device=device)
    expected = np.full((32, 64), -7.0)
    expected[:3, :40] = VALUES
    whole = ttnn.empty((32, 64), ttnn.float32, ttnn.TILE_LAYOUT, device)
    whole._native.copy_pages(0, x._native, 0, 2)
    np.testing.assert_array_equal(ttnn.to_numpy(whole), expected)


def test_the_text_has_the_values(device):
    x = ttnn.from_numpy(np.array([[41.5, -2.0]], np.float32), ttnn.bfloat16, device=device)
    assert str(x) == (
        "ttnn.Tensor([[41.5000, -2.0000]], shape=Shape([1, 2]), dtype=DataType::BFLOAT16, "
        "layout=Layout::TILE)"
    )
    long = ttnn.from_numpy(np.arange(1000, dtype=np.int32))
    assert "[  0,   1, ..., 998, 999]" in str(long)
    ttnn.set_printoptions(profile="full")
    text = str(long)
    ttnn.set_printoptions()
    assert " 500," in text
    ttnn.deallocate(x)
    assert "not allocated" in str(x)


@pytest.mark.parametrize("dtype", [ttnn.bfloat16, ttnn.bfloat8_b, ttnn.bfloat4_b, ttnn.uint16])
def test_a_file_keeps_every_value(device, tmp_path, dtype):
    x = ttnn.from_numpy(VALUES * 3, dtype, device=device)
    ttnn.dump_tensor(tmp_path / "größe 1.tensorbin", x)
    back = ttnn.load_tensor(str(tmp_path / "größe 1.tensorbin"), device=device)
    assert back.spec == x.spec and back.to_list() == x.to_list()
    assert len(list(tmp_path.iterdir())) == 1


def test_a_file_of_version_1_opens():
    x = ttnn.load_tensor(STORED)
    assert (x.dtype, x.layout) == (ttnn.bfloat16, ttnn.TILE_LAYOUT)
    assert x.to_list() == [[1.5, -2.0, 3.0], [0.25, 0.0, 7.0]]


def test_a_bad_file_is_named(tmp_path):
    path = tmp_path / "x.tensorbin"
    with pytest.raises(tilewright.Error, match=r"cannot read .*x\.tensorbin"):
        ttnn.load_tensor(path)
    for contents in (b"", b"\x10" + bytes(99), STORED.read_bytes()[:-30]):
        path.write_bytes(contents)
        with pytest.raises(tilewright.Error, match="is not a tensor that Tilewright has written"):
            ttnn.load_tensor(path)
    np.savez(tmp_path / "x", header=json.dumps({"format": "tilewright-tensor", "version": 99}))
    shutil.move(tmp_path / "x.npz", path)
    with pytest.raises(tilewright.Error, match="of version 99"):
        ttnn.load_tensor(path)


def test_as_tensor_reads_its_cache_and_spares_a_foreign_file(tmp_path):
    def made(source, name):
        options = {"cache_file_name": tmp_path / "cache" / name, "preprocess": torch.neg}
        return ttnn.as_tensor(source, ttnn.float32, layout=ttnn.TILE_LAYOUT, **options).to_list()

    assert made(torch.from_numpy(VALUES), "w") == made(None, "w") == (-VALUES).tolist()
    foreign = tmp_path / "cache/v_dtype_FLOAT32_layout_TILE.tensorbin"
    foreign.write_bytes(b"flatbuffer")
    assert made(torch.ones(2), "v") == [-1, -1] and foreign.read_bytes() == b"flatbuffer"


def test_what_is_missing_says_that_tilewright_lacks_it(device):
    x = ttnn.from_numpy(VALUES)
    for owner in (ttnn, ttnn.experimental, ttnn.model_preprocessing, ttnn.device, device, x):
        with pytest.raises(tilewright.Error, match=r"Tilewright's ttnn does not have 'ttnn.*\.zz'"):
            _ = owner.zz
        assert not hasattr(owner, "zz")
    for call in (ttnn.from_torch, ttnn.exp):
        with pytest.raises(tilewright.Error, match="Tilewright's version has no argument 'zz'"):
            call(x, zz=1)
