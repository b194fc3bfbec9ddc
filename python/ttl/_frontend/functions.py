"""Functions that the interpreter runs."""

from __future__ import annotations

import ast
import functools
import inspect
import sys
from collections.abc import Callable
from dataclasses import dataclass
from types import FunctionType, MethodType
from typing import Any

from ttl._frontend import ir, source, syntax
from ttl._frontend.generators import Generator
from ttl._frontend.scope import Outer, Scope, cells_of
from ttl._frontend.syntax import FunctionNode

UNSUPPORTED: dict[type[ast.AST], str] = {
    ast.ClassDef: "class",
    ast.AsyncFunctionDef: "async",
}
if sys.version_info >= (3, 11):
    UNSUPPORTED[ast.TryStar] = "except*"
if sys.version_info >= (3, 12):
    UNSUPPORTED[ast.TypeAlias] = "type"


@dataclass(frozen=True)
class _Traits:
    assigned: set[str]
    global_names: set[str]
    yields: bool
    cleans_up: bool
    has_handlers: bool
    supported: bool


@functools.lru_cache(maxsize=4096)
def _traits_of(node: FunctionNode) -> _Traits:
    body = node.body if isinstance(node.body, list) else [node.body]
    return _Traits(
        syntax.assigned_names(body) - syntax.declared_names(body, ast.Nonlocal),
        syntax.declared_names(body, ast.Global),
        syntax.contains(body, ast.Yield, ast.YieldFrom),
        syntax.contains(body, ast.Try, ast.With),
        syntax.contains(body, ast.ExceptHandler),
        not syntax.contains(body, *UNSUPPORTED),
    )


def is_supported(node: FunctionNode) -> bool:
    return _traits_of(node).supported


class Function:
    """A function whose body is interpreted, whoever calls it. The user may set attributes on it."""

    __slots__ = ("__dict__", "_node", "_outer", "_parent", "_signature")

    def __init__(
        self, node: FunctionNode, signature: inspect.Signature, parent: Scope | None, outer: Outer
    ) -> None:
        self._node = node
        self._signature = signature
        self._parent = parent
        self._outer = outer
        self.__name__ = self.__qualname__ = getattr(node, "name", "<lambda>")

    @staticmethod
    def adopt(function: FunctionType, definition: source.Definition) -> Function:
        outer = Outer(definition.file, cells_of(function), function.__globals__)
        bare = FunctionType(
            function.__code__, {}, None, function.__defaults__, function.__closure__
        )  # A decorator may have given it another's signature.
        bare.__kwdefaults__ = function.__kwdefaults__
        return Function(definition.node, inspect.signature(bare), None, outer)

    @staticmethod
    def define(node: FunctionNode, scope: Scope, evaluate: Callable[[ast.expr], Any]) -> Function:
        spec, kinds = node.args, inspect.Parameter
        positional = [(x, kinds.POSITIONAL_ONLY) for x in spec.posonlyargs]
        positional += [(x, kinds.POSITIONAL_OR_KEYWORD) for x in spec.args]  # type: ignore[misc]
        defaults = [None] * (len(positional) - len(spec.defaults)) + spec.defaults
        rows: list[Any] = [
            (*pair, default) for pair, default in zip(positional, defaults, strict=True)
        ]
        rows.append((spec.vararg, kinds.VAR_POSITIONAL, None))
        rows += [
            (x, kinds.KEYWORD_ONLY, d)
            for x, d in zip(spec.kwonlyargs, spec.kw_defaults, strict=True)
        ]
        rows.append((spec.kwarg, kinds.VAR_KEYWORD, None))
        parameters = [
            inspect.Parameter(name.arg, kind, default=evaluate(default) if default else kinds.empty)
            for name, kind, default in rows
            if name is not None
        ]
        function = Function(node, inspect.Signature(parameters), scope, scope.outer)
        return ir.builder().interpreter.effects.created(function)

    def __get__(self, instance: object, owner: object = None) -> Any:
        return self if instance is None else MethodType(self, instance)

    def __repr__(self) -> str:
        return f"<function {self.__name__}>"

    def __call__(self, /, *arguments: Any, **keywords: Any) -> Any:
        builder = ir.builder("a function that a kernel has defined")
        interpreter, node = builder.interpreter, self._node
        bound = self._signature.bind(*arguments, **keywords)
        bound.apply_defaults()
        traits = _traits_of(node)
        names = (traits.assigned - traits.global_names) | set(bound.arguments)
        scope = Scope(names, self._parent, self._outer, traits.global_names)
        scope.variables |= bound.arguments
        scope.first_argument = next(iter(arguments), None)
        if node.args.kwarg:
            interpreter.effects.created(scope.variables[node.args.kwarg.arg])

        def run() -> Any:
            return interpreter.run(scope, node.body)

        if traits.yields:
            location = syntax.location_of(node, self._outer.file)
            return Generator(run, location, traits.cleans_up, traits.has_handlers)
        return interpreter.called_back(run)
