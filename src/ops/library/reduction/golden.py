"""What the operations of this folder should give, in PyTorch."""

from typing import Any

import torch
from torch.nn import functional

from tilewright.ttnn._goldens import Function, Typed


def _reduction(function: Function) -> Function:
    def apply(input_tensor: Any, dim: Any = None, keepdim: bool = False, scalar: float = 1) -> Any:
        x = input_tensor if scalar == 1 else input_tensor * scalar
        dims = [dim] if isinstance(dim, int) else dim or range(x.ndim)
        for axis in sorted((each % max(x.ndim, 1) for each in dims), reverse=True):
            x = function(x, axis, keepdim=keepdim)
        return x

    return apply


def _spread(function: Function) -> Function:
    def apply(
        input_tensor: Any,
        dim: Any = None,
        keepdim: bool = False,
        scalar: float = 1,
        correction: bool = True,
    ) -> Any:
        return function(input_tensor * scalar, dim, correction=int(correction), keepdim=keepdim)

    return apply


def _fast_reduce_nc(input_tensor: Any, dims: list[int]) -> Any:
    total = input_tensor.sum(list(dims), keepdim=True)
    return functional.pad(total, (0, -total.shape[-1] % 32, 0, -total.shape[-2] % 32))


def _argmax(input_tensor: Any, dim: int | None = None, keepdim: bool = False) -> Any:
    return input_tensor.argmax(dim, keepdim)


GOLDEN: dict[str, Function] = {
    "sum": Typed(_reduction(torch.sum), widens_integers=True),
    "mean": _reduction(torch.mean),
    "max": _reduction(torch.amax),
    "min": _reduction(torch.amin),
    "prod": Typed(_reduction(torch.prod), widens_integers=True),
    "var": _spread(torch.var),
    "std": _spread(torch.std),
    "fast_reduce_nc": Typed(_fast_reduce_nc, widens_integers=True),
    "argmax": Typed(_argmax, types=lambda *_, **__: [torch.uint32]),
}
