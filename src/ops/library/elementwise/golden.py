"""What the operations of this folder should give, in PyTorch."""

from typing import Any

import torch
from torch.nn import functional

from tilewright.ttnn._goldens import Function, Typed, activate, as_tensor


def _unary(function: Function) -> Function:
    return lambda input_tensor: function(input_tensor)


def _of_floats(function: Function) -> Function:
    return lambda input_tensor: function(input_tensor.double())


def _binary(function: Function, integers: bool = True) -> Function:
    def apply(
        input_tensor_a: Any,
        input_tensor_b: Any,
        activations: Any = None,
        input_tensor_a_activations: Any = None,
        input_tensor_b_activations: Any = None,
    ) -> Any:
        a = activate(as_tensor(input_tensor_a), input_tensor_a_activations)
        b = activate(as_tensor(input_tensor_b), input_tensor_b_activations)
        kind = torch.promote_types(a.dtype, b.dtype) if integers else torch.float64
        result = function(a.to(kind), b.to(kind))
        return activate(result.to(kind), activations)

    return apply


GOLDEN: dict[str, Function] = {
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
    **dict.fromkeys(["identity", "typecast"], _unary(lambda x: x)),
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
    "where": Typed(
        lambda predicate, true_value, false_value: torch.where(
            predicate != 0, as_tensor(true_value), as_tensor(false_value)
        ),
        first_is_selector=True,
    ),
    "addcmul": lambda input_a, input_b, input_c, value=1: (
        input_a + (value if input_a.is_floating_point() else int(value)) * input_b * input_c
    ),
    "plus_one": lambda input_tensor, sub_core_grids=None, skip_negative_entries=False: (
        input_tensor
        + ((input_tensor >= 0) & (input_tensor < 2**31 - 1) if skip_negative_entries else 1)
    ),
    "clamp": lambda input_tensor, min=None, max=None: input_tensor.clamp(
        *(None if each is None else as_tensor(each) for each in (min, max))
    ),
    "isclose": lambda input_tensor_a, input_tensor_b, rtol=1e-5, atol=1e-8, equal_nan=False: (
        input_tensor_a.double().isclose(input_tensor_b.double(), rtol, atol, equal_nan).double()
    ),
}

for _name in ("round", "relu6", "relu_max", "relu_min", "hardtanh", "threshold"):
    GOLDEN[_name] = Typed(GOLDEN[_name], keeps_integers=True)
for _name in ("add", "subtract", "multiply", "divide"):
    GOLDEN[f"{_name}_"] = GOLDEN[_name]
