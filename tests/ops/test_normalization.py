"""Softmaxes and norms: ttnn's precision, teams of cores, shards, masks and several chips."""

import math

import pytest
import torch
from every_operation import tolerance_of
from shard_configs import cores, shards

import tilewright
import ttnn
from operands import Maker, assert_matches, check, golden_of, upload

SOFTMAX, NORM = tolerance_of("softmax"), tolerance_of("rms_norm")
ROWS = ttnn.ROW_MAJOR_LAYOUT


def config(fidelity="HiFi4", wide=False, rough=False):
    return ttnn.WormholeComputeKernelConfig(
        math_fidelity=getattr(ttnn.MathFidelity, fidelity),
        math_approx_mode=rough,
        fp32_dest_acc_en=wide,
    )


def error_of(device, operation, shape, dtype=ttnn.bfloat16, **keywords):
    """The relative root mean square error on normal numbers."""
    values = torch.randn(shape, generator=torch.manual_seed(0)).bfloat16().double()
    expected = ttnn.get_golden_function(operation)(values)
    result = operation(upload(values, device, dtype), **keywords)
    return ((ttnn.to_torch(result) - expected).norm() / expected.norm()).item()


# Of ttnn 0.81.1 on ttsim, for Wormhole, on 32 or 64 rows of these widths. It never splits a row.
REAL_ERRORS = [
    ("softmax", (32, 128), ttnn.bfloat16, 0.021),
    ("softmax", (64, 1024), ttnn.bfloat16, 0.020),
    ("softmax", (64, 128), ttnn.float32, 0.00093),
    ("rms_norm", (32, 128), ttnn.bfloat16, 0.0043),
    ("rms_norm", (32, 576), ttnn.bfloat16, 0.0044),
    ("rms_norm", (64, 1024), ttnn.bfloat16, 0.0057),
    ("rms_norm", (512, 4096), ttnn.bfloat16, 0.026),
    ("layer_norm", (64, 1024), ttnn.bfloat16, 0.0018),
]


@pytest.mark.parametrize(("name", "shape", "kind", "real"), REAL_ERRORS, ids=str)
def test_the_default_error_is_about_that_of_ttnn(device, name, shape, kind, real):
    assert real / 2 < error_of(device, getattr(ttnn, name), shape, kind) < real * 2


def test_each_setting_of_precision_has_its_effect(device):
    def errors(operation, *configs):
        return [error_of(device, operation, (32, 64), compute_kernel_config=c) for c in configs]

    low, usual, wide = errors(ttnn.rms_norm, config("LoFi"), config(), config(wide=True))
    assert low > 1.5 * usual > 2.25 * wide
    rough, accurate = errors(ttnn.softmax, config(wide=True, rough=True), config(wide=True))
    assert rough > 5 * accurate


@pytest.mark.parametrize(("dim", "kind"), [(0, ttnn.bfloat16), (1, ttnn.float32)])
def test_softmax_of_large_values_along_other_axes(device, dim, kind):
    x = Maker(device, kind)(40, 170, 33, low=200, high=220)
    assert_matches(ttnn.softmax(x, dim), ttnn.to_torch(x).softmax(dim))


def test_only_a_stable_softmax_takes_large_values(device):
    x = Maker(device)(3, 70, low=200, high=208, whole=True)
    check(ttnn.softmax, x, **SOFTMAX)
    stable = tilewright.last_run().cycles
    with pytest.raises(AssertionError, match="not close"):
        check(ttnn.softmax, x, numeric_stable=False, **SOFTMAX)
    assert tilewright.last_run().cycles < stable


@pytest.mark.parametrize("width", [70, 3000])
def test_a_softmax_whose_sum_overflows_gives_zeros(device, width):
    x = Maker(device)(3, width, low=-3000, high=3000)
    assert not ttnn.to_torch(ttnn.softmax(x, numeric_stable=False)).any()


def test_few_long_rows_use_many_cores(device):
    make = Maker(device)
    check(ttnn.softmax, make(3, 5001), **SOFTMAX)
    assert tilewright.last_run().nodes > 16
    x, weight = make(1, 4096), Maker(device, layout=ROWS)(1, 1, 128, 32)
    with tilewright.profile() as profile:
        check(ttnn.rms_norm, x, weight=weight, **NORM)
    (launch,) = profile.rows
    assert launch.report.nodes >= 16


def test_a_line_that_does_not_fit_l1_is_read_for_each_pass(device, older_metalium):
    """That is in float32, so the result is rounded only once."""
    make = Maker(device)
    program = ttnn.LayerNormShardedMultiCoreProgramConfig((2, 1), 1, 1, 1, False)
    x, weight = make(33, 50_001), make(50_001)
    check(ttnn.layer_norm, x, weight=weight, program_config=program)
    assert tilewright.last_run().dram_bytes_read > 3 * x.buffer_num_pages() * 2048


def test_many_lines_on_each_core(device):
    make, width = Maker(device), 300
    x, residual = make(330, 3, width), make(330, 3, width)
    vectors = {"weight": make(width), "bias": make(width)}
    check(ttnn.layer_norm, x, **vectors, residual_input_tensor=residual, **NORM)
    check(ttnn.scale_mask_softmax, x, 0.3, make(330, 1, width), **SOFTMAX)


def test_welford_keeps_a_small_spread_about_a_large_mean(device):
    """The mean is known to 2^-24 of 1000, and the spread is 0.3. E[x^2] - E[x]^2 would be noise."""
    x = Maker(device, ttnn.float32)(33, 70, low=1000, high=1001)
    program = ttnn.LayerNormDefaultProgramConfig(use_welford=True)
    check(ttnn.layer_norm, x, program_config=program, atol=2e-3)


def test_a_mask_is_whole_only_if_it_is_causal(device):
    scores = upload(torch.zeros(2, 3, 64, 64), device)
    triangle = torch.full((2, 1, 64, 64), -math.inf).triu(1)
    mask = upload(triangle, device)
    whole = ttnn.scale_mask_softmax(scores, 2.0, mask, is_causal_mask=True)
    with pytest.warns(tilewright.CheckWarning, match="only the first of the mask's 64 rows"):
        repeated = ttnn.scale_mask_softmax(scores, 2.0, mask)
    for result, rows in ((whole, triangle), (repeated, triangle[:, :, :1])):
        assert_matches(result, rows.softmax(-1).expand(2, 3, 64, 64).bfloat16(), **SOFTMAX)


def test_masks_that_repeat_or_are_cut_into_rows(device):
    make = Maker(device)
    operation = ttnn.scale_causal_mask_hw_dims_softmax_in_place
    check(operation, make(1, 1, 192, 64), 0.5, make(1, 1, 64, 64), **SOFTMAX)
    mask = Maker(device, layout=ROWS)(2, 1, 2, 32)
    check(ttnn.scale_mask_softmax, make(2, 3, 5, 64), 0.5, mask, **SOFTMAX)


SHARDS = {
    "block": shards("BLOCK", cores(3, 2, left=1, top=2), (64, 96)),
    "block by columns": shards("BLOCK", cores(2, 3), (64, 96), "COL_MAJOR"),
    "width on part of a rectangle": shards(
        "WIDTH", ttnn.num_cores_to_corerangeset(7, ttnn.CoreCoord(4, 4), True), (96, 32)
    ),
}


@pytest.mark.parametrize("memory", SHARDS.values(), ids=SHARDS)
def test_a_norm_works_in_uneven_shards(device, memory):
    x, residual = (Maker(device, memory_config=memory)(90, 215, low=each) for each in (-2, -1))
    result = check(ttnn.layer_norm, x, residual_input_tensor=residual, **NORM)
    assert result.memory_config() == memory
    assert tilewright.last_run().dram_bytes_read == 0


def test_a_program_config_chooses_the_blocks_and_may_overwrite(device):
    make = Maker(device, memory_config=shards("BLOCK", cores(2, 2), (64, 256)))
    weight, cycles = Maker(device)(512), []
    for subblock, in_place in ((1, False), (8, True)):
        x = make(128, 512)
        program = ttnn.LayerNormShardedMultiCoreProgramConfig((2, 2), subblock, 2, 8, in_place)
        result = check(ttnn.rms_norm, x, weight=weight, program_config=program, **NORM)
        assert (result.buffer_address() == x.buffer_address()) == in_place
        cycles.append(tilewright.last_run().cycles)
    assert cycles[1] < 0.95 * cycles[0]


def test_attention_scores_are_replaced_in_their_shards(device):
    scores = Maker(device, memory_config=shards("HEIGHT", cores(3, 2), (64, 64)))(2, 3, 64, 64)
    keywords = {
        "head_size": 16,
        "attention_mask": Maker(device)(2, 1, 1, 64),
        "program_config": ttnn.SoftmaxShardedMultiCoreProgramConfig((3, 2), 2, 2, 2),
    }
    assert check(ttnn.transformer.attention_softmax_, scores, **keywords, **SOFTMAX) is scores


WARNINGS = {
    "must be tilized": lambda t, r: ttnn.softmax(r(3, 64)),
    "the same batch size": lambda t, r: ttnn.scale_mask_softmax(t(2, 2, 3, 64), 1, t(1, 1, 1, 64)),
    "the same for all heads": lambda t, r: ttnn.scale_mask_softmax(t(2, 2, 3, 64), 1, t(2, 1, 64)),
    "cut into rows of 32": lambda t, r: ttnn.rms_norm(t(3, 64), weight=r(64)),
}


@pytest.mark.parametrize("phrase", WARNINGS)
def test_what_ttnn_refuses_draws_the_warning(device, phrase):
    with pytest.warns(tilewright.CheckWarning, match=phrase):
        WARNINGS[phrase](Maker(device), Maker(device, layout=ROWS))


@pytest.mark.parametrize("name", ["layer_norm", "rms_norm"])
def test_a_row_on_three_chips(device, name):
    whole, before, after = (
        getattr(ttnn, name + end) for end in ("", "_pre_all_gather", "_post_all_gather")
    )
    make = Maker(device)
    parts, weights = [make(1, 1, 40, 640) for _ in range(3)], [make(640) for _ in range(3)]
    stats = ttnn.concat([before(each) for each in parts], -1)
    results = [after(x, stats, weight=w) for x, w in zip(parts, weights, strict=True)]
    expected = golden_of(whole, ttnn.concat(parts, -1), weight=ttnn.concat(weights, -1))
    assert_matches(ttnn.concat(results, -1), expected, **NORM)


def test_group_norm_with_operands_for_its_shards(device):
    channels, groups = 160, 8
    memory, grid = ttnn.determine_expected_group_norm_sharded_config_and_grid_size(
        device=device,
        num_channels=channels,
        num_groups=groups,
        input_nhw=128,
        is_height_sharded=False,
        is_row_major=True,
    )
    torch.manual_seed(0)
    values = (torch.randn(2, 1, 64, channels) + torch.arange(channels) / 9).bfloat16()
    weight, bias = torch.randn(2, channels).bfloat16()

    def prepared(vector):
        rows = ttnn.create_group_norm_weight_bias_rm(vector, channels, grid.x)
        return upload(rows, device, layout=ROWS)

    x = upload(values, device, layout=ROWS, memory_config=memory)
    mask = ttnn.create_group_norm_input_mask(channels, groups, grid.x)
    operands = {"input_mask": mask, "weight": prepared(weight), "bias": prepared(bias)}
    ttnn.group_norm(x, num_groups=groups, epsilon=1e-5, core_grid=grid, **operands)
    nchw = values.permute(0, 3, 1, 2).double()
    expected = torch.nn.functional.group_norm(nchw, groups, weight.double(), bias.double(), 1e-5)
    assert_matches(x, expected.permute(0, 2, 3, 1).bfloat16())


@pytest.mark.parametrize(("channels", "groups"), [(70, 70), (100, 10), (210, 2)])
def test_groups_may_begin_anywhere_in_a_tile(device, channels, groups):
    torch.manual_seed(0)
    values = torch.randn(3, 2, 37, channels) + 50 + torch.arange(channels) % 7
    weight, bias = torch.randn(2, channels)
    x, w, b = (upload(each, device, ttnn.float32) for each in (values, weight, bias))
    with tilewright.checks(card="off"):
        result = ttnn.group_norm(x, num_groups=groups, epsilon=1e-5, weight=w, bias=b)
    nchw = values.permute(0, 3, 1, 2).double()
    expected = torch.nn.functional.group_norm(nchw, groups, weight.double(), bias.double(), 1e-5)
    # A product of about 200 is rounded to float32 before the offset takes most of it away.
    assert (ttnn.to_torch(result) - expected.permute(0, 2, 3, 1)).abs().max() < 1e-4


def test_the_mask_of_a_group_follows_its_tiles():
    mask = ttnn.to_torch(ttnn.create_group_norm_input_mask(160, 8, 2))
    assert mask.shape == (1, 8, 32, 64)
    assert mask[0, :, 5].argmax(-1).tolist() == [0, 20, 8, 28] * 2
    assert mask.sum(-1).unique() == 20


@pytest.mark.parametrize(
    ("problem", "grid"),  # As ttnn 0.81.1 gives them.
    [((320, 32, 4096, 1), (8, 8)), ((480, 8, 64, 2), (2, 1)), ((128, 32, 224, 1), (4, 7))],
)
def test_the_grid_of_an_interleaved_group_norm(device, problem, grid):
    names = ("num_channels", "num_groups", "input_nhw", "num_batches")
    keywords = dict(zip(names, problem, strict=True))
    found = ttnn.determine_expected_group_norm_dram_grid_size(device=device, **keywords)
    assert (found.x, found.y) == grid
