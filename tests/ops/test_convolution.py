"""Convolutions of -1, 0 and 1, whose sums are exact, and poolings, against PyTorch."""

import runpy
from pathlib import Path

import pytest
import torch
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import tilewright
import ttnn
from operands import Maker, assert_matches, check, golden_of

SIGNS = {"low": -1.0, "high": 2.0, "whole": True}
LAYOUTS = st.sampled_from([ttnn.TILE_LAYOUT, ttnn.ROW_MAJOR_LAYOUT])
SHARDS = ttnn.TensorMemoryLayout


def pairs(least, most):
    return st.tuples(st.integers(least, most), st.integers(least, most))


def layer(device, size, inputs, outputs, kernel, groups=1, dtype=ttnn.bfloat16, **options):
    """The arguments of a convolution of `size`, which is the images, their height and width."""
    on_host = Maker(None, dtype, layout=ttnn.ROW_MAJOR_LAYOUT)
    return {
        "input_tensor": Maker(device, dtype, **{"layout": ttnn.TILE_LAYOUT} | options)(
            *size, inputs, **SIGNS
        ),
        "weight_tensor": on_host(outputs, inputs // groups, *kernel, **SIGNS),
        "bias_tensor": on_host(1, 1, 1, outputs, whole=True),
        "device": device,
        "in_channels": inputs,
        "out_channels": outputs,
        "batch_size": size[0],
        "input_height": size[1],
        "input_width": size[2],
        "kernel_size": kernel,
        "groups": groups,
    }


@settings(max_examples=6)
@given(
    st.tuples(st.integers(1, 2), st.integers(1, 12), st.integers(1, 40)),
    st.sampled_from([(3, 40, 1), (16, 8, 1), (32, 64, 2), (70, 70, 70), (64, 100, 1)]),
    pairs(1, 3),
    pairs(1, 3),
    st.tuples(*[st.integers(0, 2)] * 4),
    pairs(1, 2),
    LAYOUTS,
    st.sampled_from([None, SHARDS.HEIGHT_SHARDED, SHARDS.BLOCK_SHARDED, SHARDS.WIDTH_SHARDED]),
    st.sampled_from(ttnn.PaddingMode),
)
def test_any_window(size, channels, kernel, stride, padding, dilation, layout, shards, mode):
    for axis in (0, 1):
        padded = size[1 + axis] + sum(padding[2 * axis : 2 * axis + 2])
        assume((kernel[axis] - 1) * dilation[axis] < padded)
    inputs, outputs, groups = channels
    result = check(
        ttnn.conv2d,
        **layer(ttnn.open_device(), size, inputs, outputs, kernel, groups, layout=layout),
        stride=stride,
        padding=padding,
        dilation=dilation,
        conv_config=ttnn.Conv2dConfig(shard_layout=shards, padding_mode=mode),
        slice_config=shards and ttnn.Conv2dL1FullSliceConfig,
        atol=0,
    )
    assert result.memory_config().memory_layout == (shards or SHARDS.INTERLEAVED)


@pytest.mark.parametrize(("dtype", "channels"), [(ttnn.bfloat16, 8), (ttnn.float32, 32)])
def test_rows_in_dram_on_both_chips(chip, dtype, channels):
    arguments = layer(
        ttnn.open_device(), (1, 9, 7), channels, 40, (3, 3), 1, dtype, layout=ttnn.ROW_MAJOR_LAYOUT
    )
    assert check(ttnn.conv2d, **arguments, padding=(1, 1), atol=0).dtype == dtype


@pytest.mark.parametrize("mode", ttnn.PaddingMode, ids=str)
def test_short_pixels_come_from_dram_a_bank_at_a_time(chip, mode):
    device = ttnn.open_device()
    arguments = layer(device, (3, 21, 45), 64, 32, (3, 2), layout=ttnn.ROW_MAJOR_LAYOUT)
    config = ttnn.Conv2dConfig(padding_mode=mode)
    check(ttnn.conv2d, **arguments, stride=(2, 1), padding=(2, 1, 0, 3), conv_config=config, atol=0)
    assert tilewright.last_run().traffic["dram_read"].transfers < 3 * 21 * 45


@pytest.mark.parametrize(("stride", "dilation"), [(1, 2), (2, 1), (4, 1)])
def test_a_pooling_reads_runs_of_pixels(chip, stride, dilation):
    size = 2, 37, 101
    x = Maker(ttnn.open_device(), layout=ttnn.ROW_MAJOR_LAYOUT)(*size, 32, high=-0.5)
    window = x, *size, 32, (2, 3), (1, stride), (1, 1)
    pixels = check(ttnn.max_pool2d, *window, (1, dilation), True, atol=0).shape[2]
    assert tilewright.last_run().traffic["dram_read"].transfers < 3 * pixels
    check(ttnn.avg_pool2d, *window, True, False)


def test_an_image_too_wide_for_a_band(device):
    arguments = layer(device, (1, 3, 2100), 128, 32, (3, 2), layout=ttnn.ROW_MAJOR_LAYOUT)
    check(ttnn.conv2d, **arguments, stride=(1, 30), atol=0)


def test_return_forms_and_prepared_weights(device):
    arguments = layer(device, (2, 6, 5), 20, 33, (3, 2))
    expected = golden_of(ttnn.conv2d, **arguments)
    first, size, (weights, bias) = ttnn.conv2d(
        **arguments, return_output_dim=True, return_weights_and_bias=True
    )
    assert tuple(size) == (4, 4)
    del arguments["input_tensor"], arguments["weight_tensor"], arguments["bias_tensor"]
    raw = layer(device, (2, 6, 5), 20, 33, (3, 2))
    prepared = ttnn.prepare_conv_weights(weight_tensor=raw["weight_tensor"], **arguments)
    assert ttnn.to_torch(prepared).equal(ttnn.to_torch(weights))
    again = ttnn.conv2d(**raw | {"weight_tensor": weights, "bias_tensor": bias})
    assert_matches([first, again], [expected, expected], atol=0)


@pytest.mark.parametrize("activation", ["RELU", "MISH"])
def test_the_config_has_its_effects(device, activation):
    arguments = layer(device, (1, 16, 16), 16, 32, (3, 3), memory_config=ttnn.L1_MEMORY_CONFIG)
    config = ttnn.Conv2dConfig(
        activation=ttnn.UnaryWithParam(ttnn.UnaryOpType[activation]),
        weights_dtype=ttnn.bfloat8_b,
        output_layout=ttnn.ROW_MAJOR_LAYOUT,
        deallocate_activation=True,
        override_sharding_config=True,
        core_grid=ttnn.num_cores_to_corerangeset(2, ttnn.CoreCoord(8, 8), True),
        shard_layout=SHARDS.HEIGHT_SHARDED,
        act_block_h_override=64,
    )
    expected = golden_of(ttnn.conv2d, **arguments, padding=(1, 1), conv_config=config)
    result, (weights, _) = ttnn.conv2d(
        **arguments, padding=(1, 1), conv_config=config, return_weights_and_bias=True
    )
    assert_matches(result, expected, atol=0.01)  # The functions work in a 16-bit DST.
    assert (result.layout, weights.dtype) == (ttnn.ROW_MAJOR_LAYOUT, ttnn.bfloat8_b)
    assert tuple(result.memory_config().shard_spec.shape) == (128, 32)
    assert not arguments["input_tensor"].is_allocated()


def test_conv1d_gives_shards_and_its_length(device):
    make = Maker(device, layout=ttnn.TILE_LAYOUT)
    x, weight = make(2, 50, 24, **SIGNS), make(40, 24, 3, **SIGNS)
    sizes = {"in_channels": 24, "out_channels": 40, "batch_size": 2, "input_length": 50}
    result, length = ttnn.conv1d(
        input_tensor=x,
        weight_tensor=weight,
        device=device,
        **sizes,
        kernel_size=3,
        stride=2,
        padding=1,
        return_output_dim=True,
    )
    expected = torch.conv1d(ttnn.to_torch(x).mT.float(), ttnn.to_torch(weight).float(), None, 2, 1)
    assert (length, result.is_sharded()) == (25, True)
    assert_matches(result, expected.mT.reshape(1, 1, 50, 40).bfloat16(), atol=0)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"input_height": 5}, "'input_tensor' must be of 1 x 5 x 4 pixels"),
        ({"kernel_size": (2, 3)}, r"'weight_tensor' must be of shape \(8, 6, 2, 3\)"),
        ({"groups": 4}, "'groups' must be a divisor of both 6 and 8"),
        ({"stride": (0, 1)}, "'stride' must be at least 1"),
        ({"dilation": (2, 2)}, "'kernel_size' must be within the padded height"),
    ],
)
def test_bad_sizes_are_refused(device, change, message):
    with pytest.raises(ValueError, match=message):
        ttnn.conv2d(**layer(device, (1, 4, 4), 6, 8, (3, 3)) | change)


@settings(max_examples=6)
@given(st.data(), pairs(1, 12), st.sampled_from([1, 24, 64, 1100]), LAYOUTS, st.booleans())
def test_any_pooling(data, size, channels, layout, ceil_mode):
    kernel = [data.draw(st.integers(1, side)) for side in size]
    padding = [data.draw(st.integers(0, side // 2)) for side in kernel]
    # All are negative, so that padding would win a maximum if it were zero.
    x = Maker(ttnn.open_device(), layout=layout)(2, *size, channels, high=-0.5)
    window = x, 2, *size, channels, kernel, data.draw(pairs(1, 3)), padding
    dilation = [1 + (2 * k <= side + 1) for k, side in zip(kernel, size, strict=True)]
    dilation = [min(each, side) for each, side in zip(dilation, size, strict=True)]
    result = check(ttnn.max_pool2d, *window, dilation, ceil_mode, atol=0)
    assert (result.layout, result.is_sharded()) == (ttnn.ROW_MAJOR_LAYOUT, True)
    divisor = data.draw(st.sampled_from([None, None, 3]))
    check(ttnn.avg_pool2d, *window, ceil_mode, data.draw(st.booleans()), divisor)
    check(ttnn.adaptive_avg_pool2d, *window[:5], data.draw(pairs(1, 5)))


def test_a_pooling_through_dram_into_tiles(chip):
    x = Maker(ttnn.open_device(), layout=ttnn.ROW_MAJOR_LAYOUT)(1, 9, 9, 40, whole=True)
    slices = ttnn.Op2DSliceConfig(slice_type=ttnn.Op2DDRAMSliceWidth, num_slices=2)
    window = (3, 3), (2, 2), (0, 1, 1, 0), (1, 1)
    result = check(
        ttnn.max_pool2d,
        *(x, 1, 9, 9, 40, *window),
        dram_slice_config=slices,
        output_layout=ttnn.TILE_LAYOUT,
        dtype=ttnn.bfloat8_b,
    )
    assert result.memory_config() == ttnn.DRAM_MEMORY_CONFIG


def small_resnet(blocks):
    """Weights with ResNet-18's names, and a quarter of its channels."""
    torch.manual_seed(0)
    weights = {"fc.weight": torch.randn(10, 128) / 11, "fc.bias": torch.randn(10)}

    def add(name, norm, inputs, outputs, window):
        weights[f"{name}.weight"] = torch.randn(outputs, inputs, window, window)
        weights[f"{norm}.running_var"] = (torch.rand(outputs) + 0.5) * inputs * window**2
        weights[f"{norm}.weight"] = torch.rand(outputs) + 0.5
        weights[f"{norm}.running_mean"], weights[f"{norm}.bias"] = torch.randn(2, outputs) / 4

    add("conv1", "bn1", 3, 16, 7)
    inputs = 16
    for index, block in enumerate(blocks):
        outputs = 16 << index // 2
        add(f"{block}.conv1", f"{block}.bn1", inputs, outputs, 3)
        add(f"{block}.conv2", f"{block}.bn2", outputs, outputs, 3)
        if outputs != inputs:
            add(f"{block}.downsample.0", f"{block}.downsample.1", inputs, outputs, 1)
        inputs = outputs
    return weights


def test_the_resnet_example(capsys):
    example = runpy.run_path(str(Path(__file__).parents[2] / "examples/resnet.py"))
    weights = small_resnet(example["BLOCKS"])
    with tilewright.checks(strict=True):
        logits, expected = example["compare"](weights, torch.randn(50, 50, 3))
    # Some twenty layers each round weights and results to 8 bits: about 1% in all.
    assert (logits - expected).norm() < 0.02 * expected.norm()
    assert "simulated images a second" in capsys.readouterr().out
