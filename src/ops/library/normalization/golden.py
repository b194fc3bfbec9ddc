"""What the operations of this folder should give, in PyTorch."""

from typing import Any

import torch
from torch.nn import functional

from tilewright.ttnn._goldens import Function, Typed

TILE = 32


def _masked(x: Any, scale: float | None, mask: Any, causal: bool | None) -> Any:
    x = x * (1 if scale is None else scale)
    if mask is None:
        return x.softmax(-1)
    mask = torch.atleast_2d(mask)
    if causal:
        repeats = x.shape[-2] // mask.shape[-2] if mask.shape[-2] > 1 else 1
        return (x + torch.cat([mask] * repeats, -2)).softmax(-1)
    if mask.shape[-1] not in (1, x.shape[-1]):  # Its rows are cut into rows of 32.
        mask = mask.flatten(-2).unsqueeze(-2)
    return (x + mask[..., :1, :]).softmax(-1).reshape(x.shape)


def _scale_mask(
    input_tensor: Any, scale: float | None = None, mask: Any = None, is_causal_mask: bool = False
) -> Any:
    return _masked(input_tensor, scale, mask, is_causal_mask)


def _attention(
    tensor: Any, head_size: int | None = None, attention_mask: Any = None, causal_mask: bool = False
) -> Any:
    return _masked(tensor, (head_size or 1) ** -0.5, attention_mask, causal_mask)


def _affine(x: Any, weight: Any, bias: Any) -> Any:
    x = x if weight is None else x * weight.flatten()[: x.shape[-1]]
    return x if bias is None else x + bias.flatten()[: x.shape[-1]]


def _norm(function: Function) -> Function:
    def apply(
        input_tensor: Any,
        epsilon: float = 1e-12,
        weight: Any = None,
        bias: Any = None,
        residual_input_tensor: Any = None,
    ) -> Any:
        x = input_tensor if residual_input_tensor is None else input_tensor + residual_input_tensor
        return _affine(function(x, x.shape[-1:], eps=epsilon), weight, bias)

    return apply


def _sums(*powers: int) -> Function:
    def apply(input_tensor: Any, residual_input_tensor: Any = None) -> Any:
        x = input_tensor if residual_input_tensor is None else input_tensor + residual_input_tensor
        columns = [(x**power).sum(-1, keepdim=True) for power in powers]
        return torch.cat([functional.pad(each, (0, TILE - 1)) for each in columns], -1)

    return Typed(apply, types=lambda *_, **__: [torch.bfloat16])


def _from_sums(per_chip: int) -> Function:
    def apply(
        input_tensor: Any, stats: Any, epsilon: float = 1e-12, weight: Any = None, bias: Any = None
    ) -> Any:
        sums = stats[..., ::TILE].unflatten(-1, (-1, per_chip))
        means = sums.mean(-2) / input_tensor.shape[-1]
        centre = means[..., 1:] if per_chip == 2 else 0
        variance = (means[..., :1] - centre**2).clamp(min=0)
        return _affine((input_tensor - centre) / (variance + epsilon).sqrt(), weight, bias)

    return apply


def _group_norm(
    input_tensor: Any,
    num_groups: int,
    epsilon: float = 1e-12,
    weight: Any = None,
    bias: Any = None,
) -> Any:
    """Of a weight and a bias that are not padded for shards."""
    groups = input_tensor.unflatten(-1, (num_groups, -1))
    variance, mean = torch.var_mean(groups, (1, 2, 4), correction=0, keepdim=True)
    return _affine(((groups - mean) / (variance + epsilon).sqrt()).flatten(-2), weight, bias)


GOLDEN: dict[str, Function] = {
    "softmax": lambda input_tensor, dim=-1: input_tensor.softmax(dim),
    "softmax_in_place": lambda input_tensor, dim=-1: input_tensor.softmax(dim),
    "scale_mask_softmax": _scale_mask,
    "scale_mask_softmax_in_place": _scale_mask,
    "scale_causal_mask_hw_dims_softmax_in_place": lambda input_tensor, scale=None, mask=None: (
        _masked(input_tensor, scale, mask, causal=True)
    ),
    "attention_softmax": _attention,
    "attention_softmax_": _attention,
    "layer_norm": _norm(functional.layer_norm),
    "rms_norm": _norm(functional.rms_norm),
    "layer_norm_pre_all_gather": _sums(2, 1),
    "rms_norm_pre_all_gather": _sums(2),
    "layer_norm_post_all_gather": _from_sums(2),
    "rms_norm_post_all_gather": _from_sums(1),
    "group_norm": _group_norm,
}
