"""Operations as Python sees them, and the table of all that are registered."""

from __future__ import annotations

import functools
import os
import sys
from collections.abc import Callable, Sequence
from typing import Any

from tilewright import _launch, _profile, _runtime, _trace
from tilewright._boundary import guarded
from tilewright._errors import BadTypeError, BadValueError
from tilewright._process import in_native_code
from tilewright._runtime import Layout
from tilewright.ttnn import _comparison, _signatures, tracer
from tilewright.ttnn._arguments import Arguments
from tilewright.ttnn._checks import warn_of_form
from tilewright.ttnn._config import CONFIG
from tilewright.ttnn._default_layout import tile_if_left_out
from tilewright.ttnn._device import implicit_device
from tilewright.ttnn._namespaces import define
from tilewright.ttnn._reflected import class_of, classes
from tilewright.ttnn._tensor import Tensor


class Operation:
    """A registered operation. If it `spans_mesh`, a chip's result depends on other chips."""

    def __init__(
        self,
        name: str,
        function: Callable[..., Any],
        doc: str | None,
        aliases: dict[str, str],
        spans_mesh: bool = False,
    ) -> None:
        self.python_fully_qualified_name = name
        self.__name__ = name.rpartition(".")[2]
        self.__doc__ = doc
        self._function = function
        self._aliases = aliases
        self._spans_mesh = spans_mesh
        self._names: tuple[str, ...] = (name,)
        self._ignored: frozenset[str] = frozenset()
        self._golden: _comparison.Golden | None = None

    @functools.partial(guarded, "this operation")
    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        result = self._call(arguments, keywords)
        _signatures.check_form(self._names, arguments, keywords)
        return result

    def _call(self, arguments: Sequence[Any], keywords: dict[str, Any]) -> Any:
        name = self.python_fully_qualified_name
        kept = {key: value for key, value in keywords.items() if key not in self._ignored}
        named = {self._aliases.get(key, key): value for key, value in kept.items()}
        if len(named) < len(kept):
            raise BadTypeError.here(f"{name}: an argument is given under two of its names")
        result = self._run(arguments, named)
        tracer.note_call(name, arguments, keywords, result)
        return result

    def _run(self, arguments: Sequence[Any], keywords: dict[str, Any]) -> Any:
        if CONFIG.enable_comparison_mode and self._golden:
            name = self.python_fully_qualified_name
            return _comparison.compared(
                name, self._function, self._golden, arguments, keywords, self._spans_mesh
            )
        return self._function(*arguments, **keywords)

    def __repr__(self) -> str:
        return f"<operation {self.python_fully_qualified_name}>"


class _Host:
    """What a call in C++ asks of Python."""

    wants_tiles = False

    def __init__(self, tensors: Sequence[Tensor]) -> None:
        self._tensors = tensors

    def default_device(self) -> _runtime.Device:
        return implicit_device(max((x._native.chips for x in self._tensors), default=1))._native

    @staticmethod
    def compile_tpc(path: bytes, march: str, options: list[str]) -> bytes:
        from tilewright import _tpc_compiler

        contents, messages = _tpc_compiler.compile(path, march, [*map(os.fsencode, options)])
        sys.stderr.write(messages.decode(errors="replace"))
        return contents

    @staticmethod
    def after_launch(reports: list[_trace.Report]) -> None:
        _profile.after_launch(reports)


def _native_function(name: str, overwritten: str) -> Callable[..., Any]:
    def invoke(*arguments: Any, **keywords: Any) -> Any:
        result = call_native(_runtime.invoke, name, arguments, keywords)
        if overwritten:  # The very object that was given, and not another of the same storage.
            return arguments[0] if arguments else keywords[overwritten]
        return result

    return invoke


def call_native(
    entry: Callable[..., Any], name: str, arguments: Sequence[Any], keywords: dict[str, Any]
) -> Any:
    """`entry` is `invoke` or `deliver_shared` of `_runtime`."""
    seen = Arguments(name)
    values = [seen.lower(f"argument {i + 1}", value) for i, value in enumerate(arguments)]
    named = {key: seen.lower(f"'{key}'", value) for key, value in keywords.items()}
    host, target = _Host(seen.tensors), keywords.get("output_tensor")
    try:
        with in_native_code():
            result = entry(name, values, named, _launch.options(), host)
    except BadValueError:
        rows = [
            each for each in seen.tensors if each._layout_left_out and each.layout != Layout.TILE
        ]
        if not host.wants_tiles or not rows:
            raise
        warn_of_form(name, "it needs tiles", "make its tensors with layout=ttnn.TILE_LAYOUT")
        for tensor in rows:
            tile_if_left_out(tensor, call)
        return call_native(entry, name, arguments, keywords)
    return target if isinstance(target, Tensor) else seen.wrap(result)


operations: dict[str, Operation] = {}


def install(name: str, operation: Operation) -> None:
    define(name, operation)
    operations[name] = operation


_installed = 0


def _install_types() -> None:
    for info in _runtime.registered_types():
        if info.names[0] not in classes:
            made = class_of(
                info,
                lambda name, value: Arguments("a config").lower(name, value),
                lambda value: Arguments("a config").wrap(value),
            )
            for name in info.names:
                define(name, made)


def install_native() -> list[Operation]:
    """Those that C++ has registered since the last time."""
    global _installed
    _install_types()
    found = _runtime.registered_operations()
    new, _installed = found[_installed:], len(found)
    made = []
    for info in new:
        name = info.names[0]
        function = _native_function(name, info.overwritten)
        made.append(Operation(name, function, info.doc, info.keyword_aliases, info.spans_mesh))
        made[-1]._names = tuple(info.names)
        made[-1]._ignored = _signatures.INERT_KEYWORDS - {*info.parameters}
        for each in info.names:
            install(each, made[-1])
    return made


def load_operations(path: str | os.PathLike[str]) -> list[Operation]:
    """Loads a library that was built with `tilewright_add_operations`. Returns what it adds."""
    _runtime.load_operations(os.fsencode(os.path.abspath(path)))
    return install_native()


def query_registered_operations(include_experimental: bool = False) -> list[Operation]:
    return [
        each
        for name, each in sorted(operations.items())
        if name == each.python_fully_qualified_name
        and (include_experimental or not name.startswith("ttnn.experimental."))
    ]


def call(name: str, *arguments: Any, **keywords: Any) -> Tensor:
    """One that returns a tensor. The form of this call is ours, so it draws no warning."""
    result: Tensor = operations[name]._call(arguments, keywords)
    return result
