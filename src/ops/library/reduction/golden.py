"""What the operations of this folder should give, in PyTorch."""

from typing import Any

import torch

from tilewright.ttnn._goldens import Function, Typed


def _reduction(function: Function) -> Function:
    def apply(input_tensor: Any, dim: Any = None, keepdim: bool = False, scalar: float = 1) -> Any:
        x = input_tensor if scalar == 1 else input_tensor * scalar
        dims = [dim] if isinstance(dim, int) else dim or range(x.ndim)
        for axis in sorted((each % max(x.ndim, 1) for each in dims), reverse=True):
            x = function(x, axis, keepdim=keepdim)
        return x

    return apply


GOLDEN: dict[str, Function] = {
    "sum": Typed(_reduction(torch.sum), widens_integers=True),
    "mean": _reduction(torch.mean),
    "max": _reduction(torch.amax),
    "min": _reduction(torch.amin),
    "prod": Typed(_reduction(torch.prod), widens_integers=True),
}
