"""Functions on blocks. The element-wise ones come from the table of tile functions."""

from __future__ import annotations

import inspect
import operator
from collections.abc import Callable, Sequence
from typing import Any

from tilewright import _runtime
from tilewright._errors import MissingNameError
from ttl import _older
from ttl._frontend import blocks, ir
from ttl._frontend.blocks import Block
from ttl._frontend.topk import topk


def _reduce(x: Block, rest: Sequence[Any], dims: Any, shape: Any, maximum: bool) -> Block:
    scaled = (
        bool(rest) and not isinstance(rest[0], Sequence) and (dims is not None or len(rest) > 1)
    )
    positional = [value for value in rest[scaled:] if not isinstance(value, Block)]
    dims, shape = [*positional, *(dims, shape)[len(positional) :]]
    if dims is None:
        raise TypeError("a reduction needs dims")
    return (
        _older.reduce(x, rest[0], dims, shape, maximum)
        if scaled
        else blocks.reduce(x, dims, shape, maximum)
    )


def reduce_sum(
    x: Block, *rest: Any, dims: Sequence[int] | None = None, shape: Sequence[int] | None = None
) -> Block:
    """Sums over `dims`. The result lies in row 0, column 0 or element (0, 0) of its tiles."""
    return _reduce(x, rest, dims, shape, maximum=False)


def reduce_max(
    x: Block, *rest: Any, dims: Sequence[int] | None = None, shape: Sequence[int] | None = None
) -> Block:
    """As `reduce_sum`, for the maximum."""
    return _reduce(x, rest, dims, shape, maximum=True)


def matmul(
    a: Block, b: Block, hint: object = None, *, transpose_rhs: bool = False, dtype: Any = None
) -> Block:
    """`a @ b`; with `transpose_rhs`, `b` has shape (N, K) and is used transposed. `dtype` is the
    result's, if not the operands'."""
    product = blocks.matmul(a, b, transpose_rhs)
    return product if dtype is None else blocks.typecast(product, dtype)


def typecast(x: Block, dtype: Any) -> Block:
    """Rounds to a float format. To integers, floats are truncated and other integers wrap."""
    return blocks.typecast(x, dtype)


def _exp(
    x: Block,
    *,
    approx: bool = False,
    scale: float | None = None,
    skip_clamp_check: bool = False,
    iterations: int = 8,
) -> Block:
    """e to the power of `scale * x`. It is accurate, whatever the other keywords say."""
    return blocks.apply("exp", [x if scale is None else x * scale])


def _round(x: Block, decimals: int = 0) -> Block:
    return blocks.apply("round", [x], [float(operator.index(decimals))])


def _threshold(x: Block, threshold: float, value: float) -> Block:
    return blocks.apply("where", [x > threshold, value, x])


def _relu_min(x: Block, lower_limit: float) -> Block:
    return blocks.apply(
        "max_scalar", [x], [max(blocks.as_number(lower_limit, "'lower_limit'"), 0.0)]
    )


def _where(condition: Block, true_value: Block, false_value: Block) -> Block:
    return blocks.apply("where", [condition == 1, true_value, false_value])


def _masker(value: float) -> Callable[..., Block]:
    def mask(x: Block, mask: Block | None = None, *, mask_blk: Block | None = None) -> Block:
        return blocks.apply("where", [(mask_blk if mask is None else mask) == 1, value, x])

    return mask


#: Those that are not one row of the table.
_COMPOSED: dict[str, Callable[..., Block]] = {
    "exp": _exp,
    "round": _round,
    "threshold": _threshold,
    "relu_min": _relu_min,
    "rsub": lambda a, b: b - a,
    "pow": lambda x, exponent: x**exponent,
    "where": _where,
    "mask": _masker(0.0),
    "mask_posinf": _masker(float("inf")),
    "transpose": blocks.transpose,
    "broadcast": _older.broadcast,
    "fill": _older.fill,
}
#: What upstream's simulator calls some parameters, and what it lets a caller leave out.
_OTHER_KEYWORDS = {"elu": {"alpha": "slope"}, "hardtanh": {"min_val": "min", "max_val": "max"}}
_DEFAULTS = {"selu": {"scale": 1.0507009873554805, "alpha": 1.6732632423543772}}
_RECIPROCALS = {"alpha_recip": "alpha", "beta_reciprocal": "beta"}


def _elementwise(entry: _runtime.TileFunction) -> Callable[..., Block]:
    operands = ["x"] if entry.operands == 1 else ["a", "b", "c"][: entry.operands]
    parameters = entry.parameters.split(",") if entry.parameters else []
    kind = inspect.Parameter.POSITIONAL_OR_KEYWORD
    signature = inspect.Signature([inspect.Parameter(name, kind) for name in operands + parameters])

    def function(*arguments: Any, **keywords: Any) -> Block:
        try:
            renamed = {
                _OTHER_KEYWORDS.get(entry.name, {}).get(k, k): v for k, v in keywords.items()
            }
            defaults = {} if len(arguments) > 1 else _DEFAULTS.get(entry.name, {})
            given = signature.bind(*arguments, **(defaults | renamed)).arguments
        except TypeError as problem:
            raise TypeError(f"{entry.name}{signature}: {problem}") from None
        for name in _RECIPROCALS.keys() & given.keys():  # Programs pass anything for these.
            given[name] = 1 / blocks.as_number(given[_RECIPROCALS[name]], f"'{_RECIPROCALS[name]}'")
        scalars = [blocks.as_number(given[name], f"'{name}'") for name in parameters]
        return blocks.apply(entry.name, [given[name] for name in operands], scalars)

    function.__name__ = function.__qualname__ = entry.name
    function.__doc__ = f"{entry.name}, element by element."
    function.__signature__ = signature  # type: ignore[attr-defined]
    return function


_ELEMENTWISE = {
    f.name: _elementwise(f) for f in _runtime.tile_functions() if f.exported
} | _COMPOSED

__all__ = ["matmul", "reduce_max", "reduce_sum", "topk", "typecast", *_ELEMENTWISE]


def __getattr__(name: str) -> Callable[..., Block]:
    if name not in _ELEMENTWISE:
        raise ir.error(f"Tilewright does not have 'ttl.math.{name}'", "", MissingNameError)
    return _ELEMENTWISE[name]


def __dir__() -> list[str]:
    return __all__
