"""One point of a sweep: all that a worker needs to build it, run it and check it."""

from __future__ import annotations

import sys
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tilewright import _runtime, ttnn
from tilewright._errors import BadTypeError, Error
from tilewright._profile import profile
from tilewright._sources import Sources
from tilewright.ttnn._comparison import errors_between
from tilewright.ttnn._convert import array_of


@dataclass(frozen=True)
class Point:
    """The figures are None if it did not run to its end."""

    parameters: dict[str, Any]
    cycles: int | None = None
    largest_error: float | None = None
    l1_bytes: int | None = None
    diagnostic: str | None = None

    @property
    def passed(self) -> bool:
        return self.diagnostic is None


def as_array(value: Any) -> Any:
    """Tensors become NumPy's, which any worker can take."""
    if isinstance(value, ttnn.Tensor):
        return ttnn.to_numpy(value)
    torch = sys.modules.get("torch")
    return array_of(value) if torch and isinstance(value, torch.Tensor) else value


class Typed(NamedTuple):
    """An input that was a tensor of ttnn, whose type and layout are its own."""

    array: NDArray[Any]
    dtype: _runtime.DataType
    layout: _runtime.Layout


def as_input(value: Any) -> Any:
    if isinstance(value, ttnn.Tensor):
        return Typed(as_array(value), value.dtype, value.layout)
    return as_array(value)


def diagnostic_of(problem: Exception) -> str:
    if isinstance(problem, Error):
        return str(problem).rstrip()
    return "".join(traceback.format_exception(problem, limit=-1, chain=False)[-2:]).rstrip()


def _holds_floats(value: object) -> bool:
    value = value.array if isinstance(value, Typed) else value
    return isinstance(value, np.ndarray) and (
        value.dtype.kind == "f" or value.dtype.name == "bfloat16"
    )


@dataclass(frozen=True)
class Trial:
    build: Callable[..., Callable[..., Any]]
    inputs: list[Any]
    expected: list[NDArray[Any]]
    dtype: _runtime.DataType | None
    rtol: float
    atol: float | None
    chip: str
    sources: Sources

    def run(self, parameters: dict[str, Any]) -> Point:
        self.sources.restore(self.build)
        device = ttnn.Device._of_chip(_runtime.chip_named(self.chip))
        try:
            with profile() as launches:
                results = self._results(self.build(**parameters), device)
            verdicts = [self._judge(index, result) for index, result in enumerate(results)]
        except Exception as problem:  # The user's code can raise anything.
            return Point(parameters, diagnostic=diagnostic_of(problem))
        finally:
            ttnn.close_device(device)
        return Point(
            parameters,
            launches.cycles,
            max(error for error, _ in verdicts),
            max((row.report.l1_bytes for row in launches.rows), default=0),
            "\n".join(complaint for _, complaint in verdicts if complaint) or None,
        )

    def _results(self, operation: Callable[..., Any], device: ttnn.Device) -> list[ttnn.Tensor]:
        def upload(array: Any, dtype: _runtime.DataType | None) -> Any:
            if isinstance(array, Typed):
                return ttnn.from_numpy(array.array, array.dtype, layout=array.layout, device=device)
            if not isinstance(array, np.ndarray):
                return array
            return ttnn.from_numpy(array, dtype if _holds_floats(array) else None, device=device)

        if not callable(operation):
            raise BadTypeError.at(None, f"'build' must return an operation, not {operation!r}")
        tensors = [upload(value, self.dtype) for value in self.inputs]
        if getattr(operation, "_is_kernel_program", False):
            floats = [
                x.dtype for x, y in zip(tensors, self.inputs, strict=True) if _holds_floats(y)
            ]
            dtype = floats[0] if floats else self.dtype
            outputs = [upload(_unlike(each), dtype) for each in self.expected]
            operation(*tensors, *outputs)
            return outputs
        returned = operation(*tensors)
        outputs = list(returned) if isinstance(returned, list | tuple) else [returned]
        if [isinstance(each, ttnn.Tensor) for each in outputs] != [True] * len(self.expected):
            raise BadTypeError.at(
                None, f"the operation must return a tensor for each of 'expected', not {returned!r}"
            )
        return outputs

    def _judge(self, index: int, result: ttnn.Tensor) -> tuple[float, str | None]:
        got, wanted = ttnn.to_numpy(result, np.float64), self.expected[index].astype(np.float64)
        name = "the result" if len(self.expected) == 1 else f"result {index}"
        if got.shape != wanted.shape:
            return np.inf, f"{name} has the shape {got.shape}, not {wanted.shape}"
        rtol = self.rtol if _holds_floats(self.expected[index]) else 0
        finite = np.abs(wanted[np.isfinite(wanted)])
        atol = rtol * finite.sum() / max(finite.size, 1) if self.atol is None else self.atol
        errors = errors_between(got, wanted)
        wrong = ~np.isclose(got, wanted, rtol, atol, equal_nan=True)
        if not wrong.any():
            return float(errors.max()), None
        worst = np.unravel_index(np.argmax(np.where(wrong, errors, 0)), errors.shape)
        return float(errors.max()), (
            f"{name} is wrong in {wrong.sum():,} of {wrong.size:,} elements; "
            f"at {[*map(int, worst)]} it is {got[worst]:.6g}, not {wanted[worst]:.6g}"
        )


def _unlike(expected: NDArray[Any]) -> NDArray[Any]:
    """What an output holds at first, so that an element which is never written is wrong."""
    if _holds_floats(expected):
        return np.where(np.isnan(expected), 0, np.nan)
    return np.asarray(~expected)
