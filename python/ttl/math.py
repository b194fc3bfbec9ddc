"""Functions on blocks. The element-wise ones come from the table of tile functions."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Sequence
from typing import Any

from tilewright import _runtime
from tilewright._errors import MissingNameError
from ttl._frontend import blocks, ir
from ttl._frontend.blocks import Block


def reduce_sum(x: Block, dims: Sequence[int], shape: Sequence[int] | None = None) -> Block:
    """Sums over `dims`. The result lies in row 0, column 0 or element (0, 0) of its tiles."""
    return blocks.reduce(x, dims, shape, maximum=False)


def reduce_max(x: Block, dims: Sequence[int], shape: Sequence[int] | None = None) -> Block:
    """As `reduce_sum`, for the maximum."""
    return blocks.reduce(x, dims, shape, maximum=True)


def matmul(a: Block, b: Block, *, transpose_rhs: bool = False) -> Block:
    """`a @ b`; with `transpose_rhs`, `b` has shape (N, K) and is used transposed."""
    return blocks.matmul(a, b, transpose_rhs)


def _elementwise(entry: _runtime.TileFunction) -> Callable[..., Block]:
    operands = ["x"] if entry.operands == 1 else ["a", "b", "c"][: entry.operands]
    parameters = entry.parameters.split(",") if entry.parameters else []
    kind = inspect.Parameter.POSITIONAL_OR_KEYWORD
    signature = inspect.Signature([inspect.Parameter(name, kind) for name in operands + parameters])

    def function(*arguments: Any, **keywords: Any) -> Block:
        try:
            given = signature.bind(*arguments, **keywords).arguments
        except TypeError as problem:
            raise TypeError(f"{entry.name}{signature}: {problem}") from None
        scalars = [blocks.as_number(given[name], f"'{name}'") for name in parameters]
        return blocks.apply(entry.name, [given[name] for name in operands], scalars)

    function.__name__ = function.__qualname__ = entry.name
    function.__doc__ = f"{entry.name}, element by element."
    function.__signature__ = signature  # type: ignore[attr-defined]
    return function


_ELEMENTWISE = {f.name: _elementwise(f) for f in _runtime.tile_functions() if f.exported}

__all__ = ["matmul", "reduce_max", "reduce_sum", *_ELEMENTWISE]


def __getattr__(name: str) -> Callable[..., Block]:
    if name not in _ELEMENTWISE:
        raise ir.error(f"Tilewright does not have 'ttl.math.{name}'", "", MissingNameError)
    return _ELEMENTWISE[name]


def __dir__() -> list[str]:
    return __all__
