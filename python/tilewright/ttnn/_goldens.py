"""Finds and calls the library's golden functions. It is imported when one is called.

Each folder of src/ops/library has a golden.py, whose GOLDEN gives each of its operations in
PyTorch. Those functions get float64 and int64 tensors. `golden` converts to those and back.
"""

from __future__ import annotations

import functools
import inspect
import runpy
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch

from tilewright._runtime import DataType
from tilewright._tools import PACKAGE
from tilewright.ttnn._activations import UnaryWithParam
from tilewright.ttnn._leaves import leaves, map_leaves
from tilewright.ttnn._operation import operations

Function = Callable[..., Any]


@dataclass(frozen=True)
class Typed:
    """A golden function whose result is not of the usual type."""

    function: Function
    first_is_selector: bool = False  # The first tensor has no say in the type.
    keeps_integers: bool = False  # Although it computes on floats.
    widens_integers: bool = False  # To 32 bits.
    types: Function | None = None  # From the call's arguments, the type of each result.

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        return self.function(*arguments, **keywords)


@functools.cache
def _table() -> dict[str, Typed]:
    files = [runpy.run_path(str(path)) for path in PACKAGE.glob("ops/*/golden.py")]
    return {
        name: function if isinstance(function, Typed) else Typed(function)
        for file in files
        for name, function in file["GOLDEN"].items()
    }


def activate(x: Any, activations: Any) -> Any:
    for each in activations or ():
        if isinstance(each, UnaryWithParam):
            each = each.op_type, *each.params
        name, *parameters = each if isinstance(each, tuple | list) else (each,)
        name = str(getattr(name, "name", name)).lower().removesuffix("_approx")
        typed = _table().get(f"activation {name}") or _table()[operations[f"ttnn.{name}"].__name__]
        taken = inspect.signature(typed.function).parameters.values()
        x = typed(x, *parameters[: sum(each.kind != each.KEYWORD_ONLY for each in taken) - 1])
    return x


def as_tensor(value: Any) -> Any:
    if torch.is_tensor(value):
        return value
    return torch.tensor(value, dtype=torch.int64 if isinstance(value, int) else torch.float64)


def _widened(value: Any) -> Any:
    if not torch.is_tensor(value):
        return value
    return value.double() if value.is_floating_point() else value.long()


def _type_of(typed: Typed, result: Any, given: list[Any]) -> Any:
    """That which the operation gives: see "Types" in docs/reference/ttnn/elementwise.md."""
    asked = [each for each in given if isinstance(each, DataType | torch.dtype)]
    if asked:
        wanted = str(getattr(asked[-1], "name", asked[-1])).lower().removeprefix("torch.")
        return torch.float32 if wanted.endswith("_b") else getattr(torch, wanted)
    kinds = [each.dtype for each in given if torch.is_tensor(each)]
    if typed.first_is_selector:
        kinds = kinds[1:] or [
            x if x.is_floating_point or x.itemsize == 4 else torch.int32 for x in kinds
        ]
    if not kinds:
        return torch.bfloat16
    if result.is_floating_point() and (not typed.keeps_integers or kinds[0].is_floating_point):
        return next((kind for kind in kinds if kind.is_floating_point), torch.float32)
    widest = max(kinds, key=lambda kind: kind.itemsize)
    return torch.int32 if typed.widens_integers and widest.itemsize < 4 else widest


def golden(name: str, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
    """Arguments that cannot change the values are dropped."""
    typed = _table()[name]
    function = typed.function
    taken = inspect.signature(function).parameters
    positional = sum(each.kind != each.KEYWORD_ONLY for each in taken.values())
    result = function(
        *map_leaves(_widened, arguments[:positional]),
        **{key: map_leaves(_widened, value) for key, value in keywords.items() if key in taken},
    )
    inputs = {key: value for key, value in keywords.items() if key != "output_tensor"}
    given = [value for _, value in leaves("", [*arguments, *inputs.values()])]
    tensors = [*filter(torch.is_tensor, given)]
    if torch.is_tensor(keywords.get("output_tensor")):
        given.append(keywords["output_tensor"].dtype)

    own_types = iter(typed.types(*arguments, **keywords) if typed.types else ())
    asked = any(isinstance(each, DataType | torch.dtype) for each in given)

    def narrowed(each: Any) -> Any:
        kind = next(own_types) if typed.types and not asked else _type_of(typed, each, given)
        if not each.is_floating_point() and (own := _type_of(typed, each, tensors)).itemsize == 4:
            each = each.to(own)  # Integers wrap before they are converted.
        if kind == torch.uint16 and each.is_floating_point():  # The chip rounds to this type.
            each = (each + 0.5).clamp(0, 65535)
        return (each if kind.is_floating_point else each.long()).to(kind)

    return map_leaves(narrowed, result)
