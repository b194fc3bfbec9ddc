"""Python's arrays and numbers as the simulator takes them. No array is ever copied."""

from __future__ import annotations

import math
import operator
import sys
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tilewright._errors import BadTypeError, BadValueError
from tilewright._tpc import Number, Tensor, Type

_DIMS = 5
MOST = 2**31 - 1  # Coordinates are signed words.
_TYPE_NAMES = ", ".join(Type.__members__)


def convert(args: Sequence[object], padding: object) -> list[Number | Tensor]:
    if not isinstance(padding, Mapping):
        raise BadTypeError.here("padding must map the positions of arguments to numbers")
    arrays = {
        i: array
        for i, arg in enumerate(args)
        if (array := as_array(arg, f"argument {i}")) is not None
    }
    for position in padding:
        if position not in arrays:
            raise BadValueError.here(f"padding names argument {position!r}, which is no array")
    return [
        _tensor(arrays[i], f"argument {i}", padding.get(i, 0))
        if i in arrays
        else _number(arg, f"argument {i}", "an array, a PyTorch tensor or a number")
        for i, arg in enumerate(args)
    ]


def operands(values: Any, role: str) -> list[tuple[Tensor, int]]:
    """A node's inputs or outputs, each with its rank. One array stands for a list of it."""
    found = []
    for i, value in enumerate(values if isinstance(values, list | tuple) else [values]):
        array = as_array(value, f"{role} {i}")
        if array is None:
            raise BadTypeError.here(
                f"{role} {i} must be an array or a PyTorch tensor, not {type(value).__name__}"
            )
        found.append((_tensor(array, f"{role} {i}", 0), array.ndim))
    return found


def as_array(value: Any, what: str) -> NDArray[Any] | None:
    if isinstance(value, np.ndarray):
        return np.asarray(value)
    torch = sys.modules.get("torch")
    if torch is None or not isinstance(value, torch.Tensor):
        return None
    if value.device.type != "cpu" or value.layout != torch.strided:
        raise BadValueError.here(f"{what} must be a dense tensor on the CPU")
    name = str(value.dtype).removeprefix("torch.")
    _type_named(name, what)
    if name not in ("bfloat16", "float8_e5m2"):
        return np.asarray(value.detach())
    import ml_dtypes  # It can take most of a second.

    bits = value.detach().view(torch.int16 if name == "bfloat16" else torch.int8).numpy()
    return np.asarray(bits.view(getattr(ml_dtypes, name)))


def _type_named(name: str, what: str) -> Type:
    if name not in Type.__members__:
        hint = f"use one of {_TYPE_NAMES}"
        if name == "float8_e4m3fn":
            hint = "the TPC's 1-4-3 float has infinities and ends at 240: it is float8_e4m3"
        raise BadTypeError.here(f"{what} holds {name}, and a TPC tensor cannot", hint)
    return Type[name]


def _tensor(array: NDArray[Any], what: str, padding: object) -> Tensor:
    element = _type_named(str(array.dtype), what)
    if array.ndim > _DIMS:
        raise BadValueError.here(f"{what} has {array.ndim} dimensions, and a tensor has up to 5")
    if max((array.size, *array.shape)) > MOST:
        raise BadValueError.here(f"{what} is too large: a tensor has up to {MOST} elements")
    memory, strides = _memory(array, what)
    return Tensor(
        memory,
        element,
        [*reversed(array.shape), *[1] * (_DIMS - array.ndim)],
        strides,
        array.flags.writeable,
        _number(padding, f"the padding of {what}", "a number"),
    )


def _memory(array: NDArray[Any], what: str) -> tuple[NDArray[np.uint8], list[int] | None]:
    """The bytes from the first element to the last, and a view's strides from dimension 0."""
    if array.flags.c_contiguous:
        return array.reshape(-1).view(np.uint8), None
    hint = "pass numpy.ascontiguousarray(array) or tensor.contiguous(), and read that afterwards"
    strides: list[int] = []
    span = 1
    for size, step in zip(reversed(array.shape), reversed(array.strides), strict=True):
        stride, rest = divmod(step, array.itemsize) if size > 1 else (span, 0)
        if not strides and (stride, rest) != (1, 0):
            raise BadValueError.here(
                f"{what} is not contiguous along its last axis, which vectors are loaded from", hint
            )
        if stride < 0 or rest:
            raise BadValueError.here(
                f"{what} has a stride of {step} bytes, and a tensor's go forwards by elements", hint
            )
        strides.append(stride)
        span += (size - 1) * stride
    if span > MOST:
        raise BadValueError.here(f"{what} is too large: a tensor spans up to {MOST} elements")
    first = array[(slice(1),) * array.ndim].reshape(1).view(np.uint8)
    memory = np.lib.stride_tricks.as_strided(first, (span * array.itemsize,), (1,))
    return memory, strides + [span] * (_DIMS - array.ndim)


def _number(value: object, what: str, wanted: str) -> Number:
    if isinstance(value, np.generic) and value.dtype.name in Type.__members__:
        return Number(float(value.item()), Type[value.dtype.name])
    if isinstance(value, float | np.floating):
        return Number(float(value), Type.float32)
    if isinstance(value, int | np.integer | np.bool_):
        whole = int(value)
        fits = whole.bit_length() < sys.float_info.max_exp
        return Number(float(whole) if fits else math.inf, Type.int32)
    raise BadTypeError.here(f"{what} must be {wanted}, not {type(value).__name__}")


def count(value: Any, what: str, least: int, most: int = MOST) -> int:
    try:
        number = operator.index(value)
    except TypeError:
        raise BadTypeError.here(f"{what} must be an integer, not {type(value).__name__}") from None
    if not least <= number <= most:
        raise BadValueError.here(f"{what} must be from {least} to {most}, not {number}")
    return number


def extents(value: object, what: str, least: int) -> list[int]:
    """One number for each dimension, from dimension 0. Those that are left out are 1."""
    if not isinstance(value, Iterable) or isinstance(value, str | bytes):
        raise BadTypeError.here(f"{what} must be a tuple of integers, not {type(value).__name__}")
    numbers = [count(each, f"each number of {what}", least) for each in value]
    if not 1 <= len(numbers) <= _DIMS:
        raise BadValueError.here(f"{what} must have from 1 to 5 dimensions, not {len(numbers)}")
    return numbers + [1] * (_DIMS - len(numbers))
