"""What the operations of this folder should give, in PyTorch."""

from typing import Any

import torch

from tilewright.ttnn._goldens import Function, Typed

_REDUCE = {"add": "sum", "multiply": "prod"}


def _sort(input_tensor: Any, dim: int = -1, descending: bool = False) -> Any:
    return list(input_tensor.sort(dim=dim, descending=descending, stable=True))


def _topk(
    input_tensor: Any,
    k: int = 32,
    dim: int = -1,
    largest: bool = True,
    sorted: bool = True,
    indices_tensor: Any = None,
) -> Any:
    values, indices = (each.narrow(dim, 0, k) for each in _sort(input_tensor, dim, largest))
    return [values, indices if indices_tensor is None else indices_tensor.gather(dim, indices)]


def _values_and_indices(dim_position: int) -> Function:
    def types(x: Any, *arguments: Any, dim: int = -1, indices_tensor: Any = None, **_: Any) -> Any:
        dim = arguments[dim_position] if len(arguments) > dim_position else dim
        narrow = x.dtype != torch.float32 and torch.atleast_1d(x).shape[dim] <= 1 << 16
        own = torch.uint16 if narrow else torch.uint32
        return [x.dtype, own if indices_tensor is None else indices_tensor.dtype]

    return types


def _scatter(input_tensor: Any, dim: int, index: Any, src: Any, reduce: str | None = None) -> Any:
    if reduce is None:
        return input_tensor.scatter(dim, index, src)
    return input_tensor.scatter_reduce(dim, index, src, _REDUCE.get(reduce, reduce))


def _like_first(function: Function) -> Function:
    return Typed(function, types=lambda x, *_, **__: [x.dtype])


GOLDEN: dict[str, Function] = {
    "sort": Typed(_sort, types=_values_and_indices(0)),
    "topk": Typed(_topk, types=_values_and_indices(1)),
    "gather": _like_first(lambda input_tensor, dim, index: input_tensor.gather(dim, index)),
    "scatter": _like_first(_scatter),
    "scatter_add": _like_first(
        lambda input_tensor, dim, index, src: input_tensor.scatter_add(dim, index, src)
    ),
}
