"""What the operations of this folder should give, in PyTorch."""

from typing import Any

import torch

from tilewright.ttnn._goldens import Function, Typed


def _scan(function: Function) -> Function:
    def apply(input_tensor: Any, dim: int, reverse_order: bool = False) -> Any:
        if reverse_order:
            return function(input_tensor.flip(dim), dim).flip(dim)
        return function(input_tensor, dim)

    return Typed(apply, widens_integers=True)


GOLDEN: dict[str, Function] = {"cumsum": _scan(torch.cumsum), "cumprod": _scan(torch.cumprod)}
