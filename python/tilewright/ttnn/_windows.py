"""The constants and helpers that go with ttnn's convolutions and poolings."""

from __future__ import annotations

from typing import Any


def get_conv_output_dim(
    input: int, window: int, stride: int = 1, pad: int = 0, dilation: int = 1
) -> int:
    """How many windows fit along an axis."""
    reach = dilation * (window - 1) + 1
    return (input + 2 * pad - reach) // stride + 1


def install_windows(namespace: dict[str, Any]) -> None:
    """C++ has registered the slice config and its enum."""
    config, kinds = namespace["Op2DSliceConfig"], namespace.pop("Op2DSliceType")
    config.SliceTypeEnum = kinds
    for prefix in ("Op2D", "Conv2d"):
        namespace.update({prefix + kind.name: kind for kind in kinds})
        namespace[f"{prefix}L1FullSliceConfig"] = config(slice_type=kinds.L1Full)
    namespace["get_conv_output_dim"] = get_conv_output_dim
