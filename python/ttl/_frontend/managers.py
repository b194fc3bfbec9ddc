"""Context managers."""

from __future__ import annotations

import ast
import contextlib
import inspect
from typing import Any

from tilewright._errors import is_own_file
from ttl._frontend import protocols, provenance, source, syntax
from ttl._frontend.buffers import BufferBlock
from ttl._frontend.generators import Generator
from ttl._frontend.stand_ins import is_stand_in


class Manager:
    """Enters and leaves a context manager, as `with` does."""

    def __init__(self, manager: Any) -> None:
        self._manager = manager
        kind = type(manager)
        self._enter, self._exit = (provenance.lookup(kind, x) for x in ("__enter__", "__exit__"))
        if self._enter is None or self._exit is None:
            name = "int" if is_stand_in(manager) else kind.__name__
            raise TypeError(f"'{name}' object does not support the context manager protocol")
        wraps = kind is contextlib._GeneratorContextManager
        self._generator = manager.gen if wraps else None
        self._is_own = (
            provenance.is_own(manager)
            or isinstance(self._generator, Generator)
            or (
                inspect.isgenerator(self._generator)
                and is_own_file(self._generator.gi_code.co_filename)
            )
        )

    def may_suppress(self) -> bool:
        if self._is_own:
            return isinstance(self._generator, Generator) and self._generator.has_handlers
        definition = source.find_definition(self._exit) if provenance.is_users(self._exit) else None
        if definition:
            return syntax.returns_value(ast.iter_child_nodes(definition.node))
        return not isinstance(self._manager, contextlib.ExitStack | contextlib.nullcontext)

    def _call(self, method: Any, *arguments: Any) -> Any:
        if self._is_own:
            return method(self._manager, *arguments)
        return protocols.call(method, self._manager, *arguments)

    def enter(self) -> Any:
        return self._call(self._enter)

    def leave(self, failure: BaseException | None = None) -> bool:
        """Returns whether the failure is suppressed."""
        if isinstance(self._manager, BufferBlock):
            # Release it even after a failure: the kernel goes on if something catches that.
            self._call(self._exit, None)
            return False
        result = self._call(self._exit, type(failure) if failure else None, failure, None)
        return failure is not None and bool(protocols.truth(result))
