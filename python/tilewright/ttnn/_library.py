"""Installs the library in `ttnn`, each operation with its golden function."""

from __future__ import annotations

import functools
import numbers
from collections.abc import Callable
from typing import Any

from tilewright._errors import BadTypeError
from tilewright._runtime import DataType
from tilewright.ttnn import _collectives
from tilewright.ttnn._comparison import SHARED_KEYWORDS, attach_golden_function
from tilewright.ttnn._operation import Operation, call, install, install_native
from tilewright.ttnn._operators import install_operators
from tilewright.ttnn._python_operations import with_shared_keywords
from tilewright.ttnn._tensor import Tensor

_IN_PLACE = ("add", "subtract", "sub", "multiply", "mul", "divide", "div")
_INTEGERS = (DataType.UINT8, DataType.UINT16, DataType.INT32, DataType.UINT32)


def _golden(of: str | Callable[..., Any], /, *arguments: Any, **keywords: Any) -> Any:
    from tilewright.ttnn import _goldens

    return _goldens.golden(of, arguments, keywords)


def _require_room(name: str, target: object, other: object) -> None:
    """A result of another type would be cut to fit the integers that it replaces."""
    if not isinstance(target, Tensor) or target.dtype not in _INTEGERS:
        return
    if isinstance(other, Tensor):
        fits = other.dtype in _INTEGERS[: _INTEGERS.index(target.dtype) + 1]
    else:
        fits = isinstance(other, numbers.Integral)
    if not fits or "div" in name or "softmax" in name:
        raise BadTypeError.here(
            f"{name}: its result does not fit the {target.dtype.name.lower()} that it replaces",
            "call the form that is not in place",
        )


def _in_place(name: str) -> Callable[..., Tensor]:
    def function(input_tensor_a: Tensor, *arguments: Any, **keywords: Any) -> Tensor:
        """The operation without the suffix, with its first argument as `output_tensor`."""
        _require_room(
            name, input_tensor_a, arguments[0] if arguments else keywords.get("input_tensor_b")
        )
        return call(name, input_tensor_a, *arguments, output_tensor=input_tensor_a, **keywords)

    return function


def install_library(namespace: dict[str, Any]) -> None:
    install_operators()
    for operation in install_native():
        attach_golden_function(operation, functools.partial(_golden, operation.__name__))
    for function, golden in _collectives.GOLDEN.items():
        name = f"ttnn.{function.__name__}"
        run = with_shared_keywords(name, function)
        operation = Operation(name, run, function.__doc__, SHARED_KEYWORDS, spans_mesh=True)
        install(name, operation)
        attach_golden_function(operation, functools.partial(_golden, golden))
    for name in _IN_PLACE:
        namespace[f"{name}_"] = _in_place(f"ttnn.{name}")
    for name in ("softmax", "scale_mask_softmax"):
        namespace[f"{name}_in_place"] = _in_place(f"ttnn.{name}")
