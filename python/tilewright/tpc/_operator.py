"""A kernel of a library as an operator of PyTorch, on tensors of the CPU."""

from __future__ import annotations

import functools
import inspect
import struct
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from tilewright._errors import BadTypeError, BadValueError
from tilewright.tpc._arguments import as_array

_C_TYPES = {bool: "?", int: "i", float: "f"}


def check_guid(guid: str, guids: Sequence[str], path: str) -> None:
    if guid not in guids:
        raise BadValueError.here(f"{path!r} has no kernel {guid!r}", "guids() lists its kernels")


def _leaves(values: Iterable[object]) -> Iterator[object]:
    for value in values:
        if isinstance(value, list | tuple):
            yield from _leaves(value)
        elif value is not None:
            yield value


def _structure(values: Sequence[object]) -> bytes:
    for value in values:
        if type(value) not in _C_TYPES:
            raise BadTypeError.here(
                f"a {type(value).__name__} has no place in the glue's parameters",
                "give the operator a function as params=, which makes their bytes",
            )
        if type(value) is int and not -(2**31) <= value < 2**31:
            raise BadValueError.here(f"the parameter {value} does not fit an int")
    layout = "".join(_C_TYPES[type(value)] for value in values)
    return struct.pack(layout + "0i", *values)  # The last code pads the end, as C does.


def _input(tensor: torch.Tensor, position: int) -> NDArray[Any]:
    """The schema promises that it is not changed, so the simulator refuses a store to it."""
    array = np.asarray(as_array(tensor.contiguous(), f"input {position}")).view()
    array.flags.writeable = False
    return array


def register(
    name: str,
    run: Callable[[object, object, object], object],
    params: Callable[..., object] | None,
    allocate: Callable[..., Any],
) -> Any:
    signature = inspect.signature(allocate)

    @functools.wraps(allocate)
    def call(*args: Any, **keywords: Any) -> Any:
        bound = signature.bind(*args, **keywords)
        bound.apply_defaults()
        # PyTorch converts what it is given, but not a default such as `gain: float = 1`.
        for key, value in bound.arguments.items():
            if signature.parameters[key].annotation in (float, "float"):
                bound.arguments[key] = float(value)
        values = list(_leaves(bound.arguments.values()))
        tensors = [value for value in values if isinstance(value, torch.Tensor)]
        numbers = [value for value in values if not isinstance(value, torch.Tensor)]
        results = allocate(*bound.args, **bound.kwargs)
        run(
            [_input(tensor, position) for position, tensor in enumerate(tensors)],
            list(_leaves([results])),
            _structure(numbers) if params is None else params(*bound.args, **bound.kwargs),
        )
        return results

    schema = torch.library.infer_schema(allocate, mutates_args=())
    operator = torch.library.custom_op(
        name, call, mutates_args=(), device_types="cpu", schema=schema
    )
    operator.register_fake(allocate)
    return operator
