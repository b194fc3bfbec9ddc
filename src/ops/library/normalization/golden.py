"""What the operations of this folder should give, in PyTorch."""

from typing import Any

from torch.nn import functional

from tilewright.ttnn._goldens import Function


def _norm(centres: bool) -> Function:
    def apply(
        input_tensor: Any,
        epsilon: float = 1e-12,
        weight: Any = None,
        bias: Any = None,
        residual_input_tensor: Any = None,
    ) -> Any:
        x = input_tensor if residual_input_tensor is None else input_tensor + residual_input_tensor
        x = (functional.layer_norm if centres else functional.rms_norm)(
            x, x.shape[-1:], eps=epsilon
        )
        x = x if weight is None else x * weight.flatten()
        return x if bias is None else x + bias.flatten()

    return apply


GOLDEN: dict[str, Function] = {
    "softmax": lambda input_tensor, dim=-1: input_tensor.softmax(dim),
    "scale_mask_softmax": lambda input_tensor, scale=None, mask=None: (
        input_tensor * (1 if scale is None else scale) + (0 if mask is None else mask)
    ).softmax(-1),
    "layer_norm": _norm(centres=True),
    "rms_norm": _norm(centres=False),
}
