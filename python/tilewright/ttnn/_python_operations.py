"""`register_python_operation`: a Python function or a TT-Lang operation becomes a ttnn one."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from typing import Any

from tilewright import _profile
from tilewright._errors import BadTypeError, BadValueError
from tilewright._runtime import DataType
from tilewright.ttnn._checks import optional
from tilewright.ttnn._comparison import SHARED_KEYWORDS, attach_golden_function
from tilewright.ttnn._memory import MemoryConfig
from tilewright.ttnn._mesh import get_device_tensors, leaves, map_leaves
from tilewright.ttnn._operation import SHARED_ALIASES, Operation, call, install
from tilewright.ttnn._tensor import Tensor

Function = Callable[..., Any]


def _tensors_in(bound: inspect.BoundArguments) -> list[tuple[str, Tensor]]:
    found = (leaf for pair in bound.arguments.items() for leaf in leaves(*pair))
    return [(name, value) for name, value in found if isinstance(value, Tensor)]


def _check_shared(name: str, shared: dict[str, Any], inputs: list[tuple[str, Tensor]]) -> None:
    short = name.removeprefix("ttnn.")
    optional(short, "dtype", shared["dtype"], DataType)
    optional(short, "memory_config", shared["memory_config"], MemoryConfig)
    if shared["queue_id"] not in (None, 0, 1):
        raise BadValueError.here(f"{name}: 'queue_id' must be 0 or 1, not {shared['queue_id']!r}")
    target = optional(short, "output_tensor", shared["output_tensor"], Tensor)
    tensors = inputs + ([("output_tensor", target)] if target is not None else [])
    devices = [(argument, each._device) for argument, each in tensors if each._device]
    for argument, device in devices:
        if not device._native.is_open:
            problem = "an open device, not on one that has been closed"
        elif device is not devices[0][1]:
            problem = "the device of the other arguments, not on another device"
        else:
            continue
        raise BadValueError.here(f"{name}: '{argument}' must be on {problem}")


def _deliver(name: str, result: Any, shared: dict[str, Any]) -> Any:
    """Does what the function has left undone of the shared keywords."""
    target, dtype, config = (shared[key] for key in ("output_tensor", "dtype", "memory_config"))
    if target is not None:
        for what in ("shape", "layout"):
            if (wanted := getattr(result, what, None)) != (given := getattr(target, what)):
                raise BadValueError.here(
                    f"{name}: 'output_tensor' must be of {what} {wanted}, not {given}"
                )

    def finish(tensor: Any) -> Any:
        if not isinstance(tensor, Tensor):
            return tensor
        done = dtype in (None, tensor.dtype) and config in (None, tensor.memory_config())
        if done and (target is None or target is tensor):
            return tensor
        return call("ttnn.clone", tensor, dtype=dtype, memory_config=config, output_tensor=target)

    return map_leaves(finish, result)


def _output_for(inputs: list[tuple[str, Tensor]], shared: dict[str, Any]) -> Tensor:
    """For a TT-Lang operation. Nothing says that it can work in place, or write another type."""
    if not inputs:
        raise BadTypeError.here("a TT-Lang operation without inputs must be given its output")
    first, target = inputs[0][1], shared["output_tensor"]
    if target is not None:
        kinds = {(each.shape, each.dtype, each.layout) for each in (first, target)}
        storage = get_device_tensors(target)[0]._native
        if len(kinds) == 1 and not any(storage.shares_storage(t._native) for _, t in inputs):
            return target  # type: ignore[no-any-return]
    config = shared["memory_config"] or first.memory_config()
    return Tensor._allocate(first.shape, first.dtype, first.layout, first._device, config)


def with_shared_keywords(name: str, function: Function) -> Function:
    """Those that `function` has as parameters reach it too."""
    signature = inspect.signature(function)
    fills_last = getattr(function, "_is_kernel_program", False) and len(signature.parameters) > 0
    output = list(signature.parameters)[-1] if fills_last else None

    def run(*arguments: Any, **keywords: Any) -> Any:
        shared = {key: keywords.get(key) for key in SHARED_KEYWORDS}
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
        aliases = {alias: key for alias, key in SHARED_ALIASES.items() if alias not in taken}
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
