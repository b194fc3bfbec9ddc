"""What the operations of this folder should give, in PyTorch."""

from typing import Any

import torch
from torch.nn import functional

from tilewright.ttnn._goldens import Function, Typed, activate, as_tensor


def _unary(function: Function) -> Function:
    return lambda input_tensor: function(input_tensor)


def _of_floats(function: Function) -> Function:
    return lambda input_tensor: function(input_tensor.double())


def _whole(number: Any, other: Any) -> Any:
    """Beside a tensor of integers, 2.0 is 2."""
    integers = torch.is_tensor(other) and not other.is_floating_point()
    return int(number) if integers and isinstance(number, float) and number.is_integer() else number


def _binary(function: Function, integers: bool = True, whole: bool = False) -> Function:
    def apply(
        input_tensor_a: Any,
        input_tensor_b: Any,
        activations: Any = None,
        input_tensor_a_activations: Any = None,
        input_tensor_b_activations: Any = None,
    ) -> Any:
        a, b = input_tensor_a, input_tensor_b
        if whole:
            a, b = _whole(a, b), _whole(b, a)
        a = activate(as_tensor(a), input_tensor_a_activations)
        b = activate(as_tensor(b), input_tensor_b_activations)
        kind = torch.promote_types(a.dtype, b.dtype) if integers else torch.float64
        result = function(a.to(kind), b.to(kind))
        return activate(result.to(kind), activations)

    return apply


def _divide(
    input_tensor_a: Any,
    input_tensor_b: Any,
    *,
    rounding_mode: str | None = None,
    activations: Any = None,
    input_tensor_a_activations: Any = None,
    input_tensor_b_activations: Any = None,
) -> Any:
    function = _binary(lambda a, b: a.div(b, rounding_mode=rounding_mode), bool(rounding_mode))
    before = input_tensor_a_activations, input_tensor_b_activations
    return function(input_tensor_a, input_tensor_b, activations, *before)


def _bcast(input_a: Any, input_b: Any, math_op: Any, dim: Any) -> Any:
    b = torch.atleast_2d(input_b)
    b = b[..., : 1 if "H" in dim.name else None, : 1 if "W" in dim.name else None]
    return getattr(torch, math_op.name.lower())(input_a, b)


def _sigmoid(input_tensor: Any, *, vector_mode: int = 4, mode: Any = None) -> Any:
    x = input_tensor.double()
    if vector_mode == 4 or getattr(mode, "name", mode) == "AccurateWithFastExp":
        return x.sigmoid()
    return torch.where(torch.arange(x.shape[-1]) % 32 < 16, x.sigmoid(), x)


def _gradients(function: Function, gradient: Any, *operands: Any) -> list[Any]:
    leaves = [each.double().requires_grad_() for each in operands]
    with torch.enable_grad():
        result = function(*leaves).broadcast_to(gradient.shape)
        return [*torch.autograd.grad(result, leaves, gradient.double())]


def _backward(function: Function) -> Function:
    return lambda grad_tensor, input_tensor: _gradients(function, grad_tensor, input_tensor)


def _product_backward(
    grad_tensor: Any,
    input_tensor: Any,
    other_tensor: Any = None,
    scalar: Any = None,
    are_required_outputs: Any = (True, True),
) -> list[Any]:
    other = scalar if other_tensor is None else other_tensor
    if not torch.is_tensor(other):
        return _gradients(lambda x: x * other, grad_tensor, input_tensor)
    both = _gradients(torch.mul, grad_tensor, input_tensor, other)
    return [each for each, wanted in zip(both, are_required_outputs, strict=True) if wanted]


GOLDEN: dict[str, Function] = {
    **{
        name: _unary(getattr(torch, name))
        for name in "abs neg square sign floor ceil trunc relu bitwise_not".split()  # noqa: SIM905
    },
    **{
        name: _of_floats(getattr(torch, name, None) or getattr(functional, name))
        for name in """reciprocal sqrt rsqrt exp exp2 expm1 log log2 log10 log1p sin cos tan asin
        acos atan sinh cosh tanh asinh acosh atanh erf erfc frac relu6 silu mish
        softsign hardsigmoid hardswish tanhshrink""".split()  # noqa: SIM905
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
    "unary_chain": lambda input_tensor, ops_chain: activate(input_tensor, ops_chain),
    "gelu": lambda input_tensor, *, variant=None: functional.gelu(
        input_tensor.double(),
        approximate="tanh" if getattr(variant, "name", variant) == "Tanh" else "none",
    ),
    "sigmoid": _sigmoid,
    "sigmoid_accurate": _of_floats(torch.sigmoid),
    "hardshrink": lambda input_tensor, lambd=0.5: input_tensor.double().hardshrink(lambd),
    "softshrink": lambda input_tensor, lambd=0.5: functional.softshrink(
        input_tensor.double(), lambd
    ),
    "heaviside": lambda input_tensor, value: input_tensor.double().heaviside(
        as_tensor(value).double()
    ),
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
        name: _binary(getattr(torch, name), whole=True)
        for name in """add subtract rsub pow eq ne lt le gt ge logical_and logical_or
        logical_xor""".split()  # noqa: SIM905
    },
    **{
        name: _binary(getattr(torch, name))
        for name in """multiply remainder fmod maximum minimum bitwise_and bitwise_or bitwise_xor
        bitwise_left_shift bitwise_right_shift""".split()  # noqa: SIM905
    },
    "logical_right_shift": _binary(lambda a, b: (a & 0xFFFFFFFF) >> b),
    "divide": _divide,
    "floor_div": _binary(torch.floor_divide),
    "bcast": _bcast,
    "atan2": _binary(torch.atan2, integers=False),
    "squared_difference": _binary(lambda a, b: (a - b) ** 2, whole=True),
    "where": Typed(
        lambda predicate, true_value, false_value: torch.where(
            predicate != 0, as_tensor(true_value), as_tensor(false_value)
        ),
        first_is_selector=True,
    ),
    "addcmul": lambda input_a, input_b, input_c, value=1: (
        input_a + (value if input_a.is_floating_point() else int(value)) * input_b * input_c
    ),
    "addcdiv": lambda input_a, input_b, input_c, value=1: (
        input_a + value * input_b.double() / input_c
    ),
    "mac": lambda input_tensor_a, input_tensor_b, input_tensor_c: (
        input_tensor_a * as_tensor(input_tensor_b) + as_tensor(input_tensor_c)
    ),
    "lerp": lambda input, end, weight: input.double().lerp(
        end.double(), as_tensor(weight).double()
    ),
    "addalpha": lambda input_tensor_a, input_tensor_b, alpha: input_tensor_a.double().add(
        input_tensor_b, alpha=alpha
    ),
    "subalpha": lambda input_tensor_a, input_tensor_b, alpha: input_tensor_a.double().sub(
        input_tensor_b, alpha=alpha
    ),
    **{f"{name}_bw": _backward(getattr(functional, name)) for name in ("relu", "sigmoid", "silu")},
    "mul_bw": _product_backward,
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
for _name in """add subtract rsub multiply divide squared_difference eq ne lt le gt ge logical_and
logical_or logical_xor""".split():  # noqa: SIM905
    GOLDEN[f"{_name}_"] = GOLDEN[_name]
GOLDEN["logical_not_"] = GOLDEN["eqz"]

# Activations that have no operation of their name.
GOLDEN |= {
    f"activation {name}": GOLDEN[operation]
    for name, operation in {
        "add_unary_sfpu": "add",
        "sub_unary_sfpu": "subtract",
        "mul_unary_sfpu": "multiply",
        "div_unary_sfpu": "divide",
        "power": "pow",
        "power_iterative": "pow",
        "left_shift": "bitwise_left_shift",
        "right_shift": "bitwise_right_shift",
        "abs_int32": "abs",
        "logical_not_unary": "eqz",
        "logsigmoid": "log_sigmoid",
        "prelu_sfpu": "leaky_relu",
        "clamp_tss": "hardtanh",
        **{f"unary_{name}": name for name in ("eq", "ne", "lt", "le", "gt", "ge")},
    }.items()
} | {
    "activation rdiv": lambda x, value: value / x.double(),
    "activation rpow": lambda x, value: value ** x.double(),
    "activation fill": lambda x, value: torch.full_like(x, value),
    "activation isposinf": lambda x: x.isposinf().to(x.dtype),
    "activation isneginf": lambda x: x.isneginf().to(x.dtype),
    "activation gelu_tanh": lambda x: functional.gelu(x.double(), approximate="tanh"),
}
