"""Scaled dot product attention in all its forms."""

import math

import pytest
import torch
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from torch.nn import functional

import tilewright
import ttnn
from operands import Maker, golden_of, indices, upload

attention = ttnn.transformer.scaled_dot_product_attention
decode = ttnn.transformer.scaled_dot_product_attention_decode
paged_decode = ttnn.transformer.paged_scaled_dot_product_attention_decode
chunked = ttnn.transformer.chunked_scaled_dot_product_attention
PRECISE = ttnn.WormholeComputeKernelConfig(
    math_fidelity=ttnn.MathFidelity.HiFi3, fp32_dest_acc_en=True, math_approx_mode=False
)
WITH_DEVICE = settings(max_examples=15, suppress_health_check=[HealthCheck.function_scoped_fixture])


def program(grid=(8, 8), q=32, k=32, **more):
    return ttnn.SDPAProgramConfig(
        compute_with_storage_grid_size=grid,
        q_chunk_size=q,
        k_chunk_size=k,
        **{"exp_approx_mode": False} | more,
    )


def error_of(result, expected):
    actual, expected = ttnn.to_torch(result).double(), expected.double()
    assert actual.shape == expected.shape
    return float((actual - expected).norm() / expected.norm())


def check(operation, *arguments, **keywords):
    """The result has 8 bits, and scores of up to 16 have 11, which moves a weight by 2^-7.

    With values of up to 3, one key too many or too few in 100 is more than that.
    """
    keywords = {"program_config": program(), "compute_kernel_config": PRECISE} | keywords
    result = operation(*arguments, **keywords)
    expected = golden_of(operation, *arguments, **keywords)
    torch.testing.assert_close(ttnn.to_torch(result), expected, rtol=2**-7, atol=2**-6)
    return result


@pytest.fixture
def make(device):
    return Maker(device, layout=ttnn.TILE_LAYOUT)


@pytest.mark.parametrize("causal", [False, True])
def test_defaults_are_as_close_to_pytorch_as_ttnn_is(make, causal):
    """ttnn's relative error is 2.3% on such data, mostly from its rough exponential."""
    torch.manual_seed(0)
    q, k, v = (torch.randn(2, heads, 150, 64).bfloat16() for heads in (4, 2, 2))
    tensors = [upload(each, make.device, layout=ttnn.TILE_LAYOUT) for each in (q, k, v)]
    expected = functional.scaled_dot_product_attention(
        q.double(), k.double(), v.double(), is_causal=causal, enable_gqa=True
    )
    assert 0.023 / 2 < error_of(attention(*tensors, is_causal=causal), expected) < 0.023 * 2
    precise = {"program_config": program(), "compute_kernel_config": PRECISE}
    assert error_of(attention(*tensors, is_causal=causal, **precise), expected) < 2**-8


@WITH_DEVICE
@given(data=st.data())
def test_any_chunks_grid_and_window(device, data):
    make = Maker(device, layout=ttnn.TILE_LAYOUT)

    def draw(*choices):
        return data.draw(st.sampled_from(choices))

    causal, queries = draw(False, True), draw(1, 33, 96, 170)
    keys = queries if causal else draw(1, 40, 200)
    config = program(
        draw((1, 1), (3, 1), (4, 5)), draw(32, 64, 128), draw(32, 96, 256), max_k_splits=draw(1, 5)
    )
    batch, depth = draw(1, 2), draw(32, 96)
    check(
        attention,
        *(make(batch, 2, queries, depth), make(batch, 1, keys, depth)),
        make(batch, 1, keys, draw(32, 160)),
        is_causal=causal,
        sliding_window_size=draw(None, 1, 45, 64),
        scale=draw(None, -0.07),
        program_config=config,
    )


@pytest.mark.parametrize(
    "arithmetic, batch, heads", [("chip", 1, 1), ("fast", 2, 1), ("fast", 1, 3), ("chip", 2, 3)]
)
def test_masks_may_hide_whole_chunks_and_rows(device, monkeypatch, arithmetic, batch, heads):
    monkeypatch.setenv("TILEWRIGHT_NUMERICS", arithmetic)
    make = Maker(device, layout=ttnn.TILE_LAYOUT)
    mask = ttnn.to_torch(make(batch, heads, 40, 100))
    mask[..., :20, :70] = -math.inf
    mask[..., 20:30, 30:] = torch.finfo(torch.bfloat16).min
    mask[..., 35, :] = -math.inf
    operands = make(2, 3, 40, 32), make(2, 3, 100, 32), make(2, 3, 100, 32)
    mask = upload(mask, device, layout=ttnn.TILE_LAYOUT)
    check(attention, *operands, attn_mask=mask, is_causal=False)


def test_sinks_and_joined_heads(make):
    operands = make(2, 3, 70, 64), make(2, 3, 70, 64), make(2, 3, 70, 64)
    check(attention, *operands, attention_sink=make(1, 3, 1, 1, high=60), output_concat_heads=True)


@pytest.mark.parametrize("causal", [False, True])
def test_packed_sequences(make, causal):
    k, v = make(1, 1, 160, 32), make(1, 1, 160, 32)
    packed = {"cu_window_seqlens": indices([0, 5, 50, 128, 160], make.device), "is_causal": causal}
    check(attention, make(1, 2, 160, 32), k, v, **packed, program_config=program(q=64, k=64))
    check(attention, make(1, 2, 64, 32), k, v, **packed, windowed_q_token_offset=96)


def test_block_floats(make):
    operands = [make(1, 2, 70, 64, dtype=ttnn.bfloat8_b) for _ in range(3)]
    result = attention(*operands)
    assert result.dtype == ttnn.bfloat8_b
    assert error_of(result, golden_of(attention, *operands)) < 0.023 * 2


def test_the_program_config_changes_the_cycles(device, make):
    operands = [make(1, 2, 256, 32) for _ in range(3)]

    def cycles(*settings):
        attention(*operands, is_causal=False, program_config=program(*settings))
        return tilewright.last_run().cycles

    assert cycles((1, 1), 128, 256) > 3.5 * cycles((2, 2), 128, 256)
    assert cycles((2, 2), 128, 32) > 1.5 * cycles((2, 2), 128, 256)
    assert cycles((8, 8), 256, 256) > 4 * cycles((8, 8), 32, 256)


@WITH_DEVICE
@given(data=st.data())
def test_decode_with_any_positions_and_teams(device, data):
    make = Maker(device, layout=ttnn.TILE_LAYOUT)

    def draw(*choices):
        return data.draw(st.sampled_from(choices))

    users, length, (heads, groups) = draw(1, 3), draw(40, 416), draw((1, 1), (9, 3), (40, 2))
    positions = [data.draw(st.integers(-1, length - 1)) for _ in range(users)]
    shared = draw(False, True)
    check(
        decode,
        make(1, users, heads, 64),
        *(make(1 if shared else users, groups, length, 64) for _ in "kv"),
        **draw({"cur_pos": positions}, {"cur_pos_tensor": indices(positions, device)}),
        sliding_window_size=draw(None, 100),
        share_cache=shared,
        program_config=program(draw((2, 1), (8, 8)), 0, draw(0, 32, 128)),
    )


def test_decode_scales_its_mask_and_its_sink(make):
    check(
        decode,
        *(make(1, 2, 6, 32), make(2, 2, 128, 32), make(2, 2, 128, 32)),
        is_causal=False,
        attn_mask=make(1, 2, 6, 128, low=-20),
        attention_sink=make(32, 32, high=50),
    )


def test_decode_on_some_cores_has_one_program_for_all_positions(make):
    at = ttnn.CoreCoord
    cores = ttnn.CoreRangeSet(
        [ttnn.CoreRange(at(1, 1), at(3, 2)), ttnn.CoreRange(at(5, 0), at(5, 4))]
    )
    operands = make(1, 1, 8, 64), make(1, 1, 512, 64), make(1, 1, 512, 64)
    for position in (511, 0, 200):
        check(decode, *operands, cur_pos=[position], program_config=program(sub_core_grids=cores))
        make.device.set_program_cache_misses_allowed(False)


def test_paged_forms(chip, make):
    k, v = make(7, 2, 64, 32), make(7, 2, 64, 32)
    table = indices([[5, 0, 3], [6, 2, -1]], make.device)
    q = make(1, 2, 4, 32)
    check(paged_decode, q, k, v, table, cur_pos_tensor=indices([170, 64], make.device))
    ring = {"cur_pos_tensor": indices([300, 20], make.device), "cache_position_modulo": 128}
    check(paged_decode, q, k, v, table, **ring)
    view = ttnn.PagedCacheGeometryOverride(block_size=32, num_kv_heads=2)
    near = {"cur_pos_tensor": indices([80, 33], make.device), "paged_cache_geometry": view}
    check(paged_decode, make(1, 2, 4, 64), k, v, table, **near)
    q = make(2, 4, 64, 32)
    check(chunked, q, k, v, table, 64, sliding_window_size=70)
    check(chunked, q, k, v, table, chunk_start_idx_tensor=indices([32], make.device))


def test_a_trace_keeps_its_own_positions_and_reads_those_in_tensors(device, make):
    operands, position = (make(1, 1, 4, 64), make(1, 1, 96, 64), make(1, 1, 96, 64)), [7]
    tensor = indices(position, device)
    calls = [{"cur_pos": position}, {"cur_pos_tensor": tensor}]
    near = [ttnn.to_torch(decode(*operands, **each)) for each in calls]
    trace = ttnn.begin_trace_capture(device)
    fixed, moving = (decode(*operands, **each) for each in calls)
    ttnn.end_trace_capture(device, trace)
    far = ttnn.to_torch(decode(*operands, cur_pos=[90]))
    ttnn.copy_host_to_device_tensor(indices([90], None), tensor)
    ttnn.execute_trace(device, trace)
    assert not torch.equal(far, near[0])
    assert torch.equal(ttnn.to_torch(fixed), near[0])
    assert torch.equal(ttnn.to_torch(moving), far)


def test_errors_name_their_cause(device, make):
    x, token = make(1, 2, 64, 32), make(1, 1, 2, 32)
    for message, call in {
        "'is_causal' must be False": lambda: attention(x, x, x, attn_mask=make(1, 1, 64, 64)),
        "a multiple of the keys' 2 heads": lambda: attention(make(1, 3, 64, 32), x, x),
        "the queries' 32 tokens": lambda: attention(make(1, 2, 32, 32), x, x),
        "'k_chunk_size' must be": lambda: attention(x, x, x, program_config=program(k=48)),
        "8 x 8 cores, not 9 x 1": lambda: attention(x, x, x, program_config=program((9, 1))),
        "'cur_pos' must be below 64": lambda: decode(token, x, x, cur_pos=[64]),
        "positionsInCache": lambda: decode(token, x, x, cur_pos_tensor=indices([64], device)),
        "blocksInCache": lambda: chunked(x, x, x, indices([[1]], device), 0),
    }.items():
        with pytest.raises(tilewright.Error, match=message):
            call()
