"""What each operation of the library should give, in PyTorch. It is imported when one is called.

Each function here gets float64 and int64 tensors. `golden` converts to those and back.
"""

from __future__ import annotations

import inspect
from collections.abc import Callable
from typing import Any

import torch
from torch.nn import functional

from tilewright._runtime import DataType
from tilewright.ttnn._activations import UnaryWithParam
from tilewright.ttnn._mesh import leaves, map_leaves

Function = Callable[..., Any]


def _unary(function: Function) -> Function:
    return lambda input_tensor: function(input_tensor)


def _of_floats(function: Function) -> Function:
    return lambda input_tensor: function(input_tensor.double())


def _activate(x: Any, activations: Any) -> Any:
    for each in activations or ():
        if isinstance(each, UnaryWithParam):
            each = each.op_type, *each.params
        name, *parameters = each if isinstance(each, tuple | list) else (each,)
        name = str(getattr(name, "name", name)).lower().removesuffix("_approx")
        function = _TABLE[_ALIASES.get(name, name)]
        x = function(x, *parameters[: len(inspect.signature(function).parameters) - 1])
    return x


def _binary(function: Function, integers: bool = True) -> Function:
    def apply(
        input_tensor_a: Any,
        input_tensor_b: Any,
        activations: Any = None,
        input_tensor_a_activations: Any = None,
        input_tensor_b_activations: Any = None,
    ) -> Any:
        a = _activate(_tensor(input_tensor_a), input_tensor_a_activations)
        b = _activate(_tensor(input_tensor_b), input_tensor_b_activations)
        kind = torch.promote_types(a.dtype, b.dtype) if integers else torch.float64
        result = function(a.to(kind), b.to(kind))
        return _activate(result.to(kind), activations)

    return apply


def _tensor(value: Any) -> Any:
    if torch.is_tensor(value):
        return value
    return torch.tensor(value, dtype=torch.int64 if isinstance(value, int) else torch.float64)


def _reduction(function: Function) -> Function:
    def apply(input_tensor: Any, dim: Any = None, keepdim: bool = False, scalar: float = 1) -> Any:
        x = input_tensor if scalar == 1 else input_tensor * scalar
        dims = [dim] if isinstance(dim, int) else dim or range(x.ndim)
        for axis in sorted((each % max(x.ndim, 1) for each in dims), reverse=True):
            x = function(x, axis, keepdim=keepdim)
        return x

    return apply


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


def _linear(
    input_tensor_a: Any,
    input_tensor_b: Any,
    bias: Any = None,
    transpose_a: bool = False,
    transpose_b: bool = False,
    activation: Any = None,
) -> Any:
    a = input_tensor_a.mT if transpose_a and input_tensor_a.ndim > 1 else input_tensor_a
    b = input_tensor_b.mT if transpose_b and input_tensor_b.ndim > 1 else input_tensor_b
    product = a @ b
    product = product if bias is None else (product + bias).reshape(product.shape)
    return _activate(product, activation and [activation])


def _slice(input_tensor: Any, slice_start: Any, slice_end: Any, slice_step: Any = None) -> Any:
    steps = slice_step or [1] * len(slice_start)
    return input_tensor[tuple(map(slice, slice_start, slice_end, steps))]


def _embedding(input_tensor: Any, weight: Any) -> Any:
    indices = input_tensor.long()
    if indices.ndim == 4 and indices.shape[1:3] == (1, 1):
        indices = indices[:, 0, 0]
    return weight.reshape(weight.shape[-2:])[indices]


def _upsample(input_tensor: Any, scale_factor: Any, mode: str = "nearest") -> Any:
    images = input_tensor.permute(0, 3, 1, 2).double()
    scaled = functional.interpolate(images, scale_factor=scale_factor, mode=mode)
    return scaled.permute(0, 2, 3, 1).to(input_tensor.dtype)


def _arange(start: float = 0, end: float | None = None, step: float = 1) -> Any:
    start, end = (0, start) if end is None else (start, end)
    return torch.arange(start, end, step, dtype=torch.float64)


def _all_reduce(input_tensor: Any, cluster_axis: int | None = None) -> Any:
    """The first two axes are the mesh's."""
    axes = (0, 1) if cluster_axis is None else cluster_axis
    return input_tensor.sum(axes, keepdim=True).expand_as(input_tensor)


def _all_gather(input_tensor: Any, dim: int, cluster_axis: int | None = None) -> Any:
    x, axis = input_tensor, dim % (input_tensor.ndim - 2) + 2
    for mesh_axis in (1, 0) if cluster_axis is None else (cluster_axis,):
        x = torch.cat(x.split(1, mesh_axis), axis)
    return x.expand(*input_tensor.shape[:2], *x.shape[2:])


def _same(input_tensor: Any) -> Any:
    return input_tensor


_ALIASES = {"recip": "reciprocal", "swish": "silu", "logical_not": "eqz"}
_TABLE: dict[str, Function] = {
    **{
        name: _unary(getattr(torch, name))
        for name in "abs neg square sign floor ceil trunc relu bitwise_not".split()  # noqa: SIM905
    },
    **{
        name: _of_floats(getattr(torch, name, None) or getattr(functional, name))
        for name in """reciprocal sqrt rsqrt exp exp2 expm1 log log2 log10 log1p sin cos tan asin
        acos atan sinh cosh tanh asinh acosh atanh erf erfc frac relu6 gelu sigmoid silu mish
        softsign hardsigmoid hardswish""".split()  # noqa: SIM905
    },
    **{
        name: _unary(lambda x, name=name: getattr(torch, name)(x).to(x.dtype))
        for name in ("signbit", "isnan", "isinf", "isfinite")
    },
    **{
        f"{name}z": _unary(lambda x, name=name: getattr(torch, name)(x, 0).to(x.dtype))
        for name in ("eq", "ne", "lt", "le", "gt", "ge")
    },
    **dict.fromkeys(["identity", "clone", "typecast", "tilize", "untilize"], _same),
    "log_sigmoid": _of_floats(functional.logsigmoid),
    "round": lambda input_tensor, decimals=0: input_tensor.double().round(decimals=decimals),
    "relu_max": lambda input_tensor, upper_limit: (
        input_tensor.double().clamp(max=upper_limit).relu()
    ),
    "relu_min": lambda input_tensor, lower_limit: input_tensor.double().clamp(min=lower_limit),
    "leaky_relu": lambda input_tensor, negative_slope=0.01: functional.leaky_relu(
        input_tensor.double(), negative_slope
    ),
    "elu": lambda input_tensor, alpha=1.0: functional.elu(input_tensor.double(), alpha),
    "celu": lambda input_tensor, alpha=1.0: functional.celu(input_tensor.double(), alpha),
    "selu": lambda input_tensor, scale=1.0507009873554805, alpha=1.6732632423543772: (
        scale * functional.elu(input_tensor.double(), alpha)
    ),
    "softplus": lambda input_tensor, beta=1.0, threshold=20.0: functional.softplus(
        input_tensor.double(), beta, threshold
    ),
    "hardtanh": lambda input_tensor, min_val=-1.0, max_val=1.0: input_tensor.double().clamp(
        min_val, max_val
    ),
    "threshold": lambda input_tensor, threshold, value: functional.threshold(
        input_tensor.double(), threshold, value
    ),
    **{
        name: _binary(getattr(torch, name))
        for name in """add subtract rsub multiply pow remainder maximum minimum eq ne lt le gt ge
        logical_and logical_or logical_xor bitwise_and bitwise_or bitwise_xor bitwise_left_shift
        bitwise_right_shift""".split()  # noqa: SIM905
    },
    "divide": _binary(torch.divide, integers=False),
    "atan2": _binary(torch.atan2, integers=False),
    "squared_difference": _binary(lambda a, b: (a - b) ** 2),
    "where": lambda predicate, true_value, false_value: torch.where(
        predicate != 0, _tensor(true_value), _tensor(false_value)
    ),
    "clamp": lambda input_tensor, min=None, max=None: input_tensor.clamp(
        *(None if each is None else _tensor(each) for each in (min, max))
    ),
    "isclose": lambda input_tensor_a, input_tensor_b, rtol=1e-5, atol=1e-8, equal_nan=False: (
        input_tensor_a.double().isclose(input_tensor_b.double(), rtol, atol, equal_nan).double()
    ),
    "sum": _reduction(torch.sum),
    "mean": _reduction(torch.mean),
    "max": _reduction(torch.amax),
    "min": _reduction(torch.amin),
    "prod": _reduction(torch.prod),
    "softmax": lambda input_tensor, dim=-1: input_tensor.softmax(dim),
    "scale_mask_softmax": lambda input_tensor, scale=None, mask=None: (
        input_tensor * (1 if scale is None else scale) + (0 if mask is None else mask)
    ).softmax(-1),
    "layer_norm": _norm(centres=True),
    "rms_norm": _norm(centres=False),
    "matmul": _linear,
    "linear": _linear,
    "to_layout": lambda tensor: tensor,
    "reshape": lambda input_tensor, shape: input_tensor.reshape(tuple(shape)),
    "view": lambda input_tensor, shape: input_tensor.reshape(tuple(shape)),
    "squeeze": lambda input_tensor, dim=None: input_tensor.squeeze(*[dim] * (dim is not None)),
    "unsqueeze": lambda input_tensor, dim: input_tensor.unsqueeze(dim),
    "unsqueeze_to_4D": lambda tensor: tensor[(None,) * (4 - tensor.ndim)],
    "permute": lambda input_tensor, dims: input_tensor.permute(tuple(dims)),
    "transpose": lambda input_tensor, dim1, dim2: input_tensor.transpose(dim1, dim2),
    "slice": _slice,
    "split": lambda input_tensor, split_size, dim=0: list(input_tensor.split(split_size, dim)),
    "chunk": lambda input_tensor, chunks, dim=0: list(input_tensor.chunk(chunks, dim)),
    "concat": lambda tensors, dim=0: torch.cat(tensors, dim),
    "stack": lambda input_tensors, dim=0: torch.stack(input_tensors, dim),
    "pad": lambda input_tensor, padding, value=0: functional.pad(
        input_tensor, [n for pair in reversed(padding) for n in pair], value=value
    ),
    "roll": lambda input_tensor, shifts, dim=None: input_tensor.roll(
        shifts, () if dim is None else dim
    ),
    "repeat": lambda input_tensor, repeat_dims: input_tensor.tile(tuple(repeat_dims)),
    "expand": lambda input_tensor, output_shape: input_tensor.expand(tuple(output_shape)),
    "repeat_interleave": lambda input_tensor, repeats, dim: input_tensor.repeat_interleave(
        repeats, dim
    ),
    "embedding": _embedding,
    "upsample": _upsample,
    "full": lambda shape, fill_value: _tensor(fill_value * 1.0).expand(tuple(shape)),
    "ones": lambda shape: torch.ones(tuple(shape), dtype=torch.float64),
    "full_like": lambda tensor, fill_value: torch.full_like(tensor, fill_value),
    "ones_like": lambda tensor: torch.ones_like(tensor),
    "arange": _arange,
    "all_reduce": _all_reduce,
    "all_gather": _all_gather,
}


def _widened(value: Any) -> Any:
    if not torch.is_tensor(value):
        return value
    return value.double() if value.is_floating_point() else value.long()


_KEEP_INTEGERS = ("round", "relu6", "relu_max", "relu_min", "hardtanh", "threshold")


def _type_of(name: str, result: Any, given: list[Any]) -> Any:
    """That which the operation gives: see "Types" in docs/reference/operations.md."""
    asked = [each for each in given if isinstance(each, DataType | torch.dtype)]
    if asked:
        wanted = str(getattr(asked[0], "name", asked[0])).lower().removeprefix("torch.")
        return torch.float32 if wanted.endswith("_b") else getattr(torch, wanted)
    kinds = [each.dtype for each in given if torch.is_tensor(each)]
    if name in ("where", "embedding"):
        kinds = kinds[1:] or [
            x if x.is_floating_point or x.itemsize == 4 else torch.int32 for x in kinds
        ]
    if not kinds:
        return torch.bfloat16
    if result.is_floating_point() and (name not in _KEEP_INTEGERS or kinds[0].is_floating_point):
        return next((kind for kind in kinds if kind.is_floating_point), torch.float32)
    widest = max(kinds, key=lambda kind: kind.itemsize)
    return torch.int32 if name in ("sum", "prod") and widest.itemsize < 4 else widest


def golden(name: str, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
    """Arguments that cannot change the values are dropped."""
    function = _TABLE[name]
    taken = inspect.signature(function).parameters
    result = function(
        *map_leaves(_widened, arguments[: len(taken)]),
        **{key: map_leaves(_widened, value) for key, value in keywords.items() if key in taken},
    )
    inputs = {key: value for key, value in keywords.items() if key != "output_tensor"}
    given = [value for _, value in leaves("", [*arguments, *inputs.values()])]
    tensors = [*filter(torch.is_tensor, given)]
    if torch.is_tensor(keywords.get("output_tensor")):
        given.append(keywords["output_tensor"].dtype)

    def narrowed(each: Any) -> Any:
        kind = _type_of(name, each, given)
        if not each.is_floating_point() and (own := _type_of(name, each, tensors)).itemsize == 4:
            each = each.to(own)  # Integers wrap before they are converted.
        if kind == torch.uint16 and each.is_floating_point():  # The chip rounds to this type.
            each = (each + 0.5).clamp(0, 65535)
        return (each if kind.is_floating_point else each.long()).to(kind)

    return map_leaves(narrowed, result)
