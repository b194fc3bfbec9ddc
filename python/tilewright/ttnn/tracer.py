"""`ttnn.tracer`: the graph of the PyTorch and ttnn calls that have led to a tensor."""

from __future__ import annotations

import contextlib
import os
import sys
import weakref
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tilewright._errors import BadValueError
from tilewright.ttnn._leaves import leaves
from tilewright.ttnn._tensor import Tensor


@dataclass(frozen=True, eq=False)
class _Call:
    name: str
    inputs: list[tuple[_Call, str]]  # Each tensor's maker, with the tensor's shape and type.


_makers: dict[int, _Call] = {}  # By the identity of a tensor that is alive.
_tracing: list[contextlib.ExitStack] = []


def _tensors_in(values: Any) -> list[Any]:
    kinds = (Tensor, getattr(sys.modules.get("torch"), "Tensor", Tensor))
    return [value for _, value in leaves("", values) if isinstance(value, kinds)]


def _set_maker(tensor: Any, call: _Call) -> _Call:
    if id(tensor) not in _makers:
        weakref.finalize(tensor, _makers.pop, id(tensor))
    _makers[id(tensor)] = call
    return call


def _edge(tensor: Any) -> tuple[_Call, str]:
    maker = _makers.get(id(tensor)) or _set_maker(tensor, _Call("input", []))
    return maker, f"{list(tensor.shape)} {str(tensor.dtype).rpartition('.')[2].lower()}"


def note_call(name: str, arguments: Any, keywords: dict[str, Any], result: Any) -> None:
    if _tracing and (results := _tensors_in(result)):
        call = _Call(name, [*map(_edge, _tensors_in([*arguments, *keywords.values()]))])
        for tensor in results:
            _set_maker(tensor, call)


def enable_tracing() -> None:
    import torch

    class Mode(torch.overrides.TorchFunctionMode):  # type: ignore[misc]
        def __torch_function__(
            self, function: Any, types: Any, arguments: Any = (), keywords: Any = None
        ) -> Any:
            result = function(*arguments, **(keywords or {}))
            note_call(f"torch.{function.__name__}", arguments, keywords or {}, result)
            return result

    if not _tracing:
        _tracing.append(contextlib.ExitStack())
        _tracing[0].enter_context(Mode())


def disable_tracing() -> None:
    if _tracing:
        _tracing.pop().close()


def is_tracing_enabled() -> bool:
    return bool(_tracing)


@contextlib.contextmanager
def trace() -> Iterator[None]:
    """The calls inside are remembered, for `visualize`."""
    is_outermost = not _tracing
    enable_tracing()
    try:
        yield
    finally:
        if is_outermost:
            disable_tracing()


def visualize(*tensors: Any, file_name: str | os.PathLike[str] | None = None) -> Any:
    """A `graphviz.Digraph`, which a notebook shows. A file's suffix chooses its format."""
    import graphviz

    shown = _tensors_in(tensors)
    if not shown or any(id(tensor) not in _makers for tensor in shown):
        raise BadValueError.here("ttnn.tracer.visualize needs tensors from 'with trace():'")
    graph = graphviz.Digraph(node_attr={"shape": "box"})
    calls = [_Call("output", [*map(_edge, shown)])]
    numbers = {calls[0]: 0}
    for call in calls:
        graph.node(str(numbers[call]), graphviz.escape(call.name))
        for maker, label in call.inputs:
            if numbers.setdefault(maker, len(calls)) == len(calls):
                calls.append(maker)
            graph.edge(str(numbers[maker]), str(numbers[call]), graphviz.escape(label))
    if file_name is not None:
        graph.render(outfile=Path(file_name), cleanup=True)
    return graph
