"""What the operations of this folder should give, in PyTorch."""

from typing import Any

import torch
from torch.nn import functional

from tilewright.ttnn._goldens import Function, activate


def _images(pixels: Any, batch_size: int, height: int, width: int, channels: int) -> Any:
    """From channels last to PyTorch's order."""
    return pixels[..., :channels].reshape(batch_size, height, width, channels).permute(0, 3, 1, 2)


def _pixels(images: Any) -> Any:
    return images.permute(0, 2, 3, 1).reshape(1, 1, -1, images.shape[1])


def _ends(padding: Any) -> tuple[int, int, int, int]:
    """Left, right, top and bottom, as `pad` takes them."""
    top, bottom, left, right = padding if len(padding) == 4 else [n for n in padding for _ in "ab"]
    return left, right, top, bottom


def _tap_width(channels: int) -> int:
    return next((width for width in (8, 16) if channels <= width), -(-channels // 32) * 32)


def _prepare_weights(
    weight_tensor: Any, in_channels: int, out_channels: int, groups: int = 1
) -> Any:
    taps = weight_tensor.reshape(out_channels, weight_tensor.shape[1], -1).permute(2, 1, 0)
    dense = torch.stack([torch.block_diag(*tap.chunk(max(groups, 1), -1)) for tap in taps])
    padded = functional.pad(dense, (0, 0, 0, _tap_width(in_channels) - in_channels))
    return padded.reshape(1, 1, -1, out_channels)


def _conv2d(
    input_tensor: Any,
    weight_tensor: Any,
    in_channels: int,
    out_channels: int,
    batch_size: int,
    input_height: int,
    input_width: int,
    kernel_size: Any,
    stride: Any = (1, 1),
    padding: Any = (0, 0),
    dilation: Any = (1, 1),
    groups: int = 1,
    bias_tensor: Any = None,
    conv_config: Any = None,
) -> Any:
    height, width = kernel_size
    if weight_tensor.shape == (1, 1, height * width * _tap_width(in_channels), out_channels):
        taps = weight_tensor.reshape(height, width, -1, out_channels)
        weight_tensor, groups = taps[:, :, :in_channels].permute(3, 2, 0, 1), 1
    replicates = conv_config and conv_config.padding_mode.name == "Replicate"
    images = _images(input_tensor, batch_size, input_height, input_width, in_channels)
    result = functional.conv2d(
        functional.pad(images, _ends(padding), "replicate" if replicates else "constant"),
        weight_tensor.reshape(out_channels, -1, height, width),
        None if bias_tensor is None else bias_tensor.flatten(),
        tuple(stride),
        0,
        tuple(dilation),
        max(groups, 1),
    )
    activation = conv_config and conv_config.activation
    return activate(_pixels(result), activation and [activation])


def _conv1d(
    input_tensor: Any,
    weight_tensor: Any,
    in_channels: int,
    out_channels: int,
    batch_size: int,
    input_length: int,
    kernel_size: int,
    stride: int = 1,
    padding: Any = 0,
    dilation: int = 1,
    groups: int = 1,
    bias_tensor: Any = None,
    conv_config: Any = None,
) -> Any:
    ends = (padding, padding) if isinstance(padding, int) else padding
    sizes = in_channels, out_channels, batch_size, 1, input_length
    window = (1, kernel_size), (1, stride), (0, 0, *ends), (1, dilation)
    return _conv2d(input_tensor, weight_tensor, *sizes, *window, groups, bias_tensor, conv_config)


def _max_pool(
    input_tensor: Any,
    batch_size: int,
    input_h: int,
    input_w: int,
    channels: int,
    kernel_size: Any,
    stride: Any,
    padding: Any,
    dilation: Any,
    ceil_mode: bool = False,
) -> Any:
    images = _images(input_tensor, batch_size, input_h, input_w, channels)
    if len(padding) == 4:
        images, padding = functional.pad(images, _ends(padding), value=-torch.inf), (0, 0)
    return _pixels(functional.max_pool2d(images, kernel_size, stride, padding, dilation, ceil_mode))


def _avg_pool(
    input_tensor: Any,
    batch_size: int,
    input_h: int,
    input_w: int,
    channels: int,
    kernel_size: Any,
    stride: Any,
    padding: Any,
    ceil_mode: bool = False,
    count_include_pad: bool = True,
    divisor_override: int | None = None,
) -> Any:
    def mean(images: Any) -> Any:
        ends = padding
        if len(padding) == 4:
            images, ends = functional.pad(images, _ends(padding)), (0, 0)
        return functional.avg_pool2d(
            images, kernel_size, stride, ends, ceil_mode, divisor_override=divisor_override
        )

    images = _images(input_tensor, batch_size, input_h, input_w, channels)
    if count_include_pad or divisor_override:
        return _pixels(mean(images))
    return _pixels(mean(images) / mean(torch.ones_like(images)))


def _adaptive(pool: Function) -> Function:
    def golden(
        input_tensor: Any,
        batch_size: int,
        input_h: int,
        input_w: int,
        channels: int,
        output_size: Any,
    ) -> Any:
        images = _images(input_tensor, batch_size, input_h, input_w, channels)
        return _pixels(pool(images, tuple(output_size)))

    return golden


def _global_avg_pool(input_tensor: Any) -> Any:
    images = input_tensor[..., None] if input_tensor.ndim == 2 else input_tensor
    return images.reshape(-1, *images.shape[-3:]).mean((1, 2), keepdim=True)


GOLDEN: dict[str, Function] = {
    "conv2d": _conv2d,
    "conv1d": _conv1d,
    "prepare_conv_weights": _prepare_weights,
    "prepare_conv_bias": lambda bias_tensor: bias_tensor.reshape(1, 1, 1, -1),
    "max_pool2d": _max_pool,
    "avg_pool2d": _avg_pool,
    "adaptive_avg_pool2d": _adaptive(functional.adaptive_avg_pool2d),
    "adaptive_max_pool2d": _adaptive(functional.adaptive_max_pool2d),
    "global_avg_pool2d": _global_avg_pool,
}
