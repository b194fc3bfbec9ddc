"""Golden functions, and comparison mode, which runs one beside each call."""

from __future__ import annotations

import functools
import inspect
import sys
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from tilewright import _runtime
from tilewright._checks import checks, report
from tilewright._errors import BadTypeError, Error
from tilewright._runtime import DataType
from tilewright.ttnn._config import CONFIG
from tilewright.ttnn._convert import from_torch, to_numpy, to_torch
from tilewright.ttnn._leaves import leaves, map_leaves
from tilewright.ttnn._tensor import Tensor

Function = Callable[..., Any]
SHARED_KEYWORDS = _runtime.shared_keywords()  # From each name of one to its first.


class Golden(NamedTuple):
    function: Function
    preprocess: Function | None
    postprocess: Function | None

    def inputs(self, arguments: Sequence[Any], keywords: dict[str, Any]) -> tuple[Any, Any]:
        """Tensors become PyTorch's. A shared keyword stays only if the function can take it."""
        if self.preprocess:
            return self.preprocess(arguments, keywords)  # type: ignore[no-any-return]
        try:
            taken = dict(inspect.signature(self.function).parameters)
        except ValueError:  # PyTorch's own functions have no signature.
            taken = {}
        takes_all = any(each.kind == each.VAR_KEYWORD for each in taken.values())
        return [map_leaves(_in_torch, value) for value in arguments], {
            key: map_leaves(_in_torch, value)
            for key, value in keywords.items()
            if key not in SHARED_KEYWORDS or key in taken or takes_all
        }


class Operation(Protocol):
    """What this module needs of a registered operation."""

    python_fully_qualified_name: str
    _golden: Golden | None


def _stacked(value: object) -> object:
    """All of a tensor's shards, with the mesh's rows and columns as the first two axes."""
    if not isinstance(value, Tensor):
        return value
    import torch

    with checks(unwritten_output="off"):  # An operation may write only some shards.
        shards = [to_torch(each) for each in value._shards()]
    mesh = (*value._device.shape, 1)[:2] if value._device else (1, len(shards))
    return torch.stack(shards).unflatten(0, mesh)


def _in_torch(value: object) -> object:
    if not isinstance(value, Tensor):
        return value
    return to_torch(value) if value._native.chips == 1 else _stacked(value)


def _registered(function: str, operation: Any) -> Operation:
    if not hasattr(operation, "_golden"):
        raise BadTypeError.here(
            f"ttnn.{function}: 'operation' must be a registered operation, not {operation!r}"
        )
    return operation  # type: ignore[no-any-return]


def _golden_of(function: str, operation: Operation) -> Golden:
    golden = _registered(function, operation)._golden
    if golden is None:
        raise Error.here(
            f"{operation.python_fully_qualified_name} has no golden function",
            "give it one with ttnn.attach_golden_function",
        )
    return golden


def attach_golden_function(
    operation: Operation,
    golden_function: Function | None,
    *,
    preprocess_golden_function_inputs: Function | None = None,
    postprocess_golden_function_outputs: Function | None = None,
) -> None:
    """The golden function takes the operation's arguments, with PyTorch's tensors for ttnn's."""
    steps = preprocess_golden_function_inputs, postprocess_golden_function_outputs
    golden = Golden(golden_function, *steps) if golden_function else None
    _registered("attach_golden_function", operation)._golden = golden


def get_golden_function(operation: Operation) -> Function:
    return _golden_of("get_golden_function", operation).function


def get_fallback_function(operation: Operation) -> Function:
    """The golden function, made to take and return ttnn's tensors."""
    golden = _golden_of("get_fallback_function", operation)

    def fallback(*arguments: Any, **keywords: Any) -> Any:
        values, named = golden.inputs(arguments, keywords)
        result = golden.function(*values, **named)
        if golden.postprocess:
            return golden.postprocess(result, arguments, keywords)
        given = (value for _, value in leaves("", [*arguments, *keywords.values()]))
        like = next((value for value in given if isinstance(value, Tensor)), None)
        blocks = like is not None and like.dtype in (DataType.BFLOAT8_B, DataType.BFLOAT4_B)
        return map_leaves(
            lambda each: from_torch(
                each,
                keywords.get("dtype") or (like.dtype if like is not None and blocks else None),
                layout=like.layout if like is not None else None,
                device=like.device() if like is not None else keywords.get("device"),
                memory_config=keywords.get("memory_config"),
            ),
            result,
        )

    return fallback


def errors_between(got: NDArray[Any], expected: NDArray[Any]) -> NDArray[Any]:
    """Equal infinities, and two NaNs, are 0 apart. A NaN is infinitely far from a number."""
    same = (got == expected) | (np.isnan(got) & np.isnan(expected))
    with np.errstate(all="ignore"):
        return np.nan_to_num(np.where(same, 0, np.abs(got - expected)), nan=np.inf, posinf=np.inf)


def _judge(actual: Any, golden: Any) -> tuple[bool, str]:
    got = to_numpy(actual, np.float64) if isinstance(actual, Tensor) else actual.double().numpy()
    expected = golden.detach().double().numpy()
    if got.shape != expected.shape:
        return False, f"the shape is {got.shape}, and the golden function's {expected.shape}"
    errors = errors_between(got, expected)
    with np.errstate(all="ignore"):
        finite = np.isfinite(got) & np.isfinite(expected)
        varies = finite.any() and np.ptp(got[finite]) > 0 and np.ptp(expected[finite]) > 0
        pcc = np.corrcoef(got[finite], expected[finite])[0, 1] if varies else None
    place = tuple(map(int, np.unravel_index(np.argmax(errors), errors.shape)))
    allowed = CONFIG.comparison_mode_max_error * np.abs(expected[finite]).max(initial=0)
    text = f"PCC {'undefined' if pcc is None else f'{pcc:.6f}'}, largest error {errors[place]:.3g}"
    if errors[place]:
        text += f" at {list(place)} ({got[place]:.6g}, golden {expected[place]:.6g})"
    return errors[place] <= allowed and (pcc is None or pcc >= CONFIG.comparison_mode_pcc), text


def _on_chip(index: int, value: object) -> object:
    if not isinstance(value, Tensor) or value._native.chips == 1:
        return value
    return value._view(value._native.on_chips([index]))


def _verdicts(actual: list[Any], golden_result: Any) -> list[tuple[bool, str]]:
    expected = [value for _, value in leaves("", golden_result)]
    if len(actual) != len(expected):
        return [(False, f"{len(actual)} results, and the golden function has {len(expected)}")]
    return list(map(_judge, actual, expected))


def compared(
    name: str,
    function: Function,
    golden: Golden,
    arguments: Sequence[Any],
    keywords: dict[str, Any],
    spans_mesh: bool,
) -> Any:
    """The inputs are read first, since the call may overwrite them.

    The golden function gets each chip's shards in turn, or all at once if it `spans_mesh`.
    """
    given = (value for _, value in leaves("", [*arguments, *keywords.values()]))
    tensors = [value for value in given if isinstance(value, Tensor)]
    chips = min((x._native.chips for x in tensors if x._device or x._native.chips > 1), default=1)
    views: list[Function] = [functools.partial(_on_chip, index) for index in range(chips)]
    views = [_stacked] if spans_mesh else views
    try:
        inputs = [
            golden.inputs(
                [map_leaves(view, value) for value in arguments],
                {key: map_leaves(view, value) for key, value in keywords.items()},
            )
            for view in views
        ]
    except Error:
        function(*arguments, **keywords)  # Its own error names the argument.
        raise
    result = function(*arguments, **keywords)
    actual = [value for _, value in leaves("", result) if isinstance(value, Tensor)]
    verdicts = [
        (passed, f"on device {index}, {text}" if len(views) > 1 else text)
        for index, (view, (values, named)) in enumerate(zip(views, inputs, strict=True))
        for passed, text in _verdicts([*map(view, actual)], golden.function(*values, **named))
    ]
    for passed, text in verdicts:
        if passed:
            print(f"{name} matches its golden function: {text}", file=sys.stderr)
            continue
        message = f"{name} differs from its golden function: {text}"
        if CONFIG.comparison_mode_should_raise_exception:
            raise Error.here(message)
        report("comparison", message)
    return result
