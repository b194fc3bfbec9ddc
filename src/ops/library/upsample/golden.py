"""What the operations of this folder should give, in PyTorch."""

from typing import Any

from torch.nn import functional

from tilewright.ttnn._goldens import Function


def _upsample(input_tensor: Any, scale_factor: Any, mode: str = "nearest") -> Any:
    images = input_tensor.permute(0, 3, 1, 2).double()
    scaled = functional.interpolate(images, scale_factor=scale_factor, mode=mode)
    return scaled.permute(0, 2, 3, 1).to(input_tensor.dtype)


GOLDEN: dict[str, Function] = {
    "upsample": _upsample,
}
