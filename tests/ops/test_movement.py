"""Operations that only move elements keep every bit, in any layout and for any shape."""

import math

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

import tilewright
import ttnn
from operands import Maker, check, upload

EXTENTS = st.sampled_from([1, 2, 5, 31, 32, 33, 64, 70])
SHAPES = st.lists(EXTENTS, min_size=1, max_size=4).filter(lambda shape: math.prod(shape) < 50_000)
TYPES = st.sampled_from([ttnn.bfloat16, ttnn.float32, ttnn.int32, ttnn.uint16, ttnn.uint8])
LAYOUTS = st.sampled_from([ttnn.TILE_LAYOUT, ttnn.ROW_MAJOR_LAYOUT])

# Some of these calls are more than ttnn takes.
pytestmark = pytest.mark.usefixtures("older_metalium")


@st.composite
def tensors(draw):
    place = draw(st.sampled_from([ttnn.DRAM_MEMORY_CONFIG, ttnn.L1_MEMORY_CONFIG]))
    make = Maker(ttnn.open_device(), draw(TYPES), layout=draw(LAYOUTS), memory_config=place)
    return make(*draw(SHAPES), low=-250, high=250)


def same(result, expected):
    actual = ttnn.to_torch(result)
    assert actual.dtype == expected.dtype
    assert torch.equal(actual.double(), expected.double())


@settings(max_examples=40)
@given(tensors(), st.data())
def test_permute_and_reshape(x, data):
    order = data.draw(st.permutations(range(len(x.shape))))
    same(x.permute(order), ttnn.to_torch(x).permute(order))
    shape = [x.shape[axis] for axis in order]
    same(x.reshape(shape), ttnn.to_torch(x).reshape(shape))


@settings(max_examples=40)
@given(tensors(), st.data())
def test_indexing(x, data):
    key = []
    for extent in x.shape:
        start = data.draw(st.integers(0, extent - 1))
        bounds = st.builds(slice, st.just(start), st.integers(start + 1, 99), st.integers(1, 3))
        key.append(data.draw(st.just(start - extent) | bounds | st.just(slice(None))))
    same(x[(*key, None)], ttnn.to_torch(x)[(*key, None)])
    same(x[..., key[-1]], ttnn.to_torch(x)[..., key[-1]])


@settings(max_examples=40)
@given(tensors(), st.data())
def test_concat_repeat_pad_and_roll(x, data):
    dim, count = data.draw(st.integers(0, len(x.shape) - 1)), data.draw(st.integers(1, 40))
    rolled = check(ttnn.roll, x, count, dim, atol=0)
    padding = [(count * (axis == dim), int(axis == dim)) for axis in range(len(x.shape))]
    padded = check(ttnn.pad, x, padding, 7, atol=0)
    check(ttnn.concat, [x, padded, rolled], dim, atol=0)
    check(ttnn.repeat, x, [1 + (axis == dim) for axis in range(len(x.shape))], atol=0)


def test_nans_denormals_and_negative_zeros_survive(device, dtype):
    kind, bits = {
        ttnn.bfloat16: (torch.bfloat16, torch.int16),
        ttnn.float32: (torch.float32, torch.int32),
    }[dtype]
    values = torch.tensor([math.nan, -0.0, 1e-39, -math.inf, 1.5]).repeat(33, 7).to(kind)
    x = ttnn.from_torch(values, layout=ttnn.TILE_LAYOUT, device=device)
    result = ttnn.to_torch(ttnn.tilize(ttnn.untilize(ttnn.transpose(x, 0, 1))))
    assert torch.equal(result.view(bits), ttnn.to_torch(x).T.contiguous().view(bits))


def test_more_tensors_than_a_kernel_has_arguments_for(device):
    make = Maker(device)
    check(ttnn.concat, [make(3, 1 + i % 4) for i in range(150)], 1, atol=0)


def test_rows_longer_than_a_buffer(device):
    x = Maker(device, ttnn.float32, layout=ttnn.ROW_MAJOR_LAYOUT)(3, 40_001)
    same(x[1:, 7:], ttnn.to_torch(x)[1:, 7:])
    same(ttnn.tilize(x), ttnn.to_torch(x))


def test_block_floats(device):
    x = Maker(device, ttnn.bfloat8_b)(70, 33, low=-60, high=60, whole=True)
    same(ttnn.transpose(x, 0, 1), ttnn.to_torch(x).T)
    same(x[5:, 3:], ttnn.to_torch(x)[5:, 3:])
    assert ttnn.untilize(x).dtype == ttnn.bfloat16


@pytest.mark.parametrize("mode", ["nearest", "bilinear"])
@pytest.mark.parametrize("scale", [3, (2, 1), (1.5, 2.5), 0.5], ids=str)
def test_upsample(device, mode, scale):
    x = Maker(device, layout=ttnn.ROW_MAJOR_LAYOUT)(2, 5, 7, 33)
    check(ttnn.upsample, x, scale, mode=mode)


@pytest.mark.parametrize("dtype", [ttnn.bfloat16, ttnn.float32, ttnn.uint8])
def test_rows_of_tiles_move_in_one_launch(chip, device, dtype):
    t = Maker(device, dtype)
    indices = t(2, 20, low=0, high=70, dtype=ttnn.uint32)
    indices = ttnn.untilize(indices)
    for operation, *arguments in [
        (ttnn.slice, t(2, 70, 100), (0, 7, 16), (2, 69, 99)),
        (ttnn.concat, [t(2, 1, 70), t(2, 45, 70), t(2, 20, 70)], 1),
        (ttnn.concat, [t(33, 48), t(33, 21)], 1),
        (ttnn.pad, t(40, 16), ((3, 30), (16, 5)), 7),
        (ttnn.roll, t(3, 50, 40), 11, 1),
        (ttnn.reshape, t(2, 3, 144), (2, 9, 48)),
        (ttnn.reshape, t(2, 9, 48), (2, 3, 144)),
        (ttnn.permute, t(2, 5, 9, 40), (0, 2, 1, 3)),
        (ttnn.embedding, indices, t(70, 50)),
    ]:
        with tilewright.profile() as profile:
            check(operation, *arguments, atol=0)
        assert len(profile.rows) == 1


@pytest.mark.parametrize("dtype", [ttnn.bfloat16, ttnn.float32, ttnn.uint8, ttnn.bfloat8_b])
def test_rows_are_tilized_and_transposed_in_one_launch(device, dtype):
    x = Maker(device, dtype)(2, 45, 9, 70, low=0, high=100, whole=True)
    with tilewright.profile() as profile:
        check(ttnn.permute, x, (0, 2, 3, 1), atol=0)
    assert len(profile.rows) == 2


def test_a_step_on_the_way_stays_in_l1_and_leaves_no_gap(device):
    x = Maker(device)(1, 40, 20, 64)
    with tilewright.profile() as profile:
        check(ttnn.permute, x, (0, 2, 1, 3), atol=0)
    assert (len(profile.rows), profile.dram_bytes) == (2, 2048 * (80 + 80))
    placed = [ttnn.permute(x, (0, 2, 3, 1), memory_config=ttnn.L1_MEMORY_CONFIG)]
    address = placed.pop().buffer_address()
    again = ttnn.empty((1, 20, 64, 40), x.dtype, x.layout, device, ttnn.L1_MEMORY_CONFIG)
    assert again.buffer_address() == address


def test_an_index_outside_the_table_is_refused(device):
    indices = upload(torch.tensor([[0, 9, 10]]), device, ttnn.uint32)
    with pytest.raises(ValueError, match=r"from 0 to 9, not 10 at \[0, 2\]"):
        ttnn.embedding(indices, Maker(device)(10, 4))


def test_fills_of_integers_are_exact(device):
    same(
        ttnn.arange(2**30, 2**30 + 200, 3, ttnn.int32, device),
        torch.arange(2**30, 2**30 + 200, 3, dtype=torch.int32),
    )
    full = ttnn.full((3, 33), 2**32 - 1, ttnn.uint32, ttnn.ROW_MAJOR_LAYOUT, device)
    assert (ttnn.to_numpy(full) == 2**32 - 1).all()


@pytest.mark.parametrize("layout", [ttnn.TILE_LAYOUT, ttnn.ROW_MAJOR_LAYOUT])
def test_more_axes_than_a_kernel_keeps_at_hand(device, layout):
    x = Maker(device, layout=layout)(2, 3, 2, 2, 3, 2, 2, 3, 5)
    order = (6, 4, 2, 0, 5, 3, 1, 7, 8)
    same(ttnn.permute(x, order), ttnn.to_torch(x).permute(order))
