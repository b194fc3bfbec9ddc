"""`register_python_operation`: a Python function or a TT-Lang operation becomes a ttnn one."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterable
from typing import Any

from tilewright import _profile, _runtime
from tilewright._errors import BadTypeError, BadValueError
from tilewright.ttnn._arguments import Arguments
from tilewright.ttnn._comparison import SHARED_KEYWORDS, attach_golden_function
from tilewright.ttnn._default_layout import tile_if_left_out
from tilewright.ttnn._leaves import leaves, map_leaves
from tilewright.ttnn._operation import Operation, call, call_native, install
from tilewright.ttnn._tensor import Tensor

Function = Callable[..., Any]


def _tensors_in(bound: inspect.BoundArguments) -> list[tuple[str, Tensor]]:
    found = (leaf for pair in bound.arguments.items() for leaf in leaves(*pair))
    return [(name, value) for name, value in found if isinstance(value, Tensor)]


def _check_shared(name: str, shared: dict[str, Any], inputs: list[tuple[str, Tensor]]) -> None:
    seen = Arguments(name)

    def lowered(pairs: Iterable[tuple[str, Any]]) -> dict[str, object]:
        return {key: seen.lower(f"'{key}'", value) for key, value in pairs}

    _runtime.check_shared(name, lowered(inputs), lowered(shared.items()))


def _deliver(name: str, result: Any, shared: dict[str, Any]) -> Any:
    """Does what the function has left undone of the shared keywords."""
    asked = {key: value for key, value in shared.items() if value is not None and key != "queue_id"}
    if not asked or result is asked.get("output_tensor", asked):
        return result

    if isinstance(result, Tensor):
        return call_native(_runtime.deliver_shared, name, [result], asked)
    tensors = [value for _, value in leaves("", result) if isinstance(value, Tensor)]
    delivered = iter(call_native(_runtime.deliver_shared, name, [tensors], asked))
    return map_leaves(lambda each: next(delivered) if isinstance(each, Tensor) else each, result)


def _output_for(inputs: list[tuple[str, Tensor]], shared: dict[str, Any]) -> Tensor:
    """For a TT-Lang operation. Nothing says that it can work in place, or write another type."""
    if not inputs:
        raise BadTypeError.here("a TT-Lang operation without inputs must be given its output")
    first, target = inputs[0][1], shared["output_tensor"]
    for tensor in (first, target):
        if tensor is not None:
            tile_if_left_out(tensor, call)
    if target is not None:
        kinds = {(each.shape, each.dtype, each.layout, each.tile) for each in (first, target)}
        storage = target._native
        if len(kinds) == 1 and not any(storage.shares_storage(t._native) for _, t in inputs):
            return target  # type: ignore[no-any-return]
    config = shared["memory_config"] or first.memory_config()
    return Tensor._allocate(
        first.shape, first.dtype, first.layout, first._device, config, first.tile
    )


def with_shared_keywords(name: str, function: Function) -> Function:
    """Those that `function` has as parameters reach it too."""
    signature = inspect.signature(function)
    fills_last = getattr(function, "_is_kernel_program", False) and len(signature.parameters) > 0
    output = list(signature.parameters)[-1] if fills_last else None

    def run(*arguments: Any, **keywords: Any) -> Any:
        shared = {key: keywords.get(key) for key in SHARED_KEYWORDS.values()}
        own = {k: v for k, v in keywords.items() if k not in shared or k in signature.parameters}
        try:
            bound = signature.bind_partial(*arguments, **own)
            lacking = {output: None} if output and output not in bound.arguments else {}
            signature.bind(*arguments, **own, **lacking)
        except TypeError as problem:
            raise BadTypeError.here(f"{name}: {problem}") from None
        inputs = _tensors_in(bound)
        _check_shared(name, shared, inputs)
        attributes = ", ".join(
            f"{key}={value!r}"
            for key, value in bound.arguments.items()
            if key not in shared and isinstance(value, int | float | str | tuple)
        )
        with _profile.calling(name, attributes.encode(errors="replace").decode()):
            if output and lacking:
                bound.arguments[output] = _output_for(inputs, shared)
            result = function(*bound.args, **bound.kwargs)
            return _deliver(name, bound.arguments[output] if output else result, shared)

    return run


def register_python_operation(
    *,
    name: str,
    is_experimental: bool = False,
    is_method: bool = False,
    golden_function: Function | None = None,
    preprocess_golden_function_inputs: Function | None = None,
    postprocess_golden_function_outputs: Function | None = None,
    doc: str | None = None,
) -> Callable[[Function], Operation]:
    """A decorator that installs a function as `name`, which begins with "ttnn.".

    The last parameter of a TT-Lang operation is its output. If a call leaves that out, it is made
    like the first input.
    """
    if is_method:
        raise BadValueError.here("Tilewright does not implement operations with 'is_method'")

    def decorate(function: Function) -> Operation:
        if not callable(function):
            raise BadTypeError.here("ttnn.register_python_operation(...) goes on a function")
        taken = inspect.signature(function).parameters
        aliases = {alias: key for alias, key in SHARED_KEYWORDS.items() if alias not in taken}
        run = with_shared_keywords(name, function)
        operation = Operation(name, run, doc or function.__doc__, aliases)
        install(name, operation)
        attach_golden_function(
            operation,
            golden_function,
            preprocess_golden_function_inputs=preprocess_golden_function_inputs,
            postprocess_golden_function_outputs=postprocess_golden_function_outputs,
        )
        return operation

    return decorate
