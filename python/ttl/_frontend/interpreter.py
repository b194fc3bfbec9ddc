"""Traces a kernel: calls, assignments, limits, and the retries that choose what to unroll."""

from __future__ import annotations

import ast
import functools
import inspect
from collections import ChainMap
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from types import FunctionType, MethodType
from typing import TYPE_CHECKING, Any

from tilewright._errors import BadTypeError, BadValueError, Error, Location
from ttl._frontend import effects, ir, source
from ttl._frontend.buffers import BufferBlock
from ttl._frontend.control import Decisions, Retrace
from ttl._frontend.expressions import Evaluator
from ttl._frontend.kernels import Placement
from ttl._frontend.scalars import NeedsUnrolling
from ttl._frontend.scope import UNBOUND, Scope
from ttl._frontend.statements import UNSUPPORTED, Frame

if TYPE_CHECKING:
    from ttl._frontend.module import Declarations

MOST_STEPS = 100_000
MOST_CALLS = 32


@dataclass(eq=False)
class Function:
    """A function that the interpreter runs, whoever calls it."""

    interpreter: Interpreter
    node: source.FunctionNode
    signature: inspect.Signature
    file: str
    parent: Scope | None
    outer: Mapping[str, Any]

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        bound = self.signature.bind(*arguments, **keywords)
        bound.apply_defaults()
        body = self.node.body
        statements = body if isinstance(body, list) else [body]
        names = source.assigned_names(statements) | set(bound.arguments)
        for node in source.own_nodes(statements):
            if isinstance(node, ast.Nonlocal):
                names -= set(node.names)
        scope = Scope(self.file, names, self.parent, self.outer)
        scope.variables |= bound.arguments
        location = self.interpreter.builder.location
        result = Frame(self.interpreter, scope).run(body)
        self.interpreter.builder.location = location
        return result


@dataclass
class Place:
    """Something that can be assigned."""

    get: Callable[[], Any]
    set: Callable[[Any], None]
    delete: Callable[[], None]


def closure_of(function: FunctionType) -> dict[str, Any]:
    values = {}
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        try:
            values[name] = cell.cell_contents
        except ValueError:
            values[name] = UNBOUND
    return values


class Interpreter:
    """One attempt at tracing a kernel."""

    def __init__(self, builder: ir.Builder, decisions: Decisions) -> None:
        self.builder = builder
        builder.interpreter = self
        builder.placement = Placement()
        self.decisions = decisions
        self.effects = effects.Effects()
        self._calls: list[ast.expr] = []
        self._steps = 0

    def step(self) -> None:
        self._steps += 1
        if self._steps > MOST_STEPS:
            raise ir.error(
                f"unrolling the kernel takes more than {MOST_STEPS} steps",
                "a loop is unrolled if it is not over range(), or if its body needs constants",
            )

    def iterate(self, items: Iterable[Any]) -> Iterator[Any]:
        if isinstance(items, Iterator):
            self.effects.before_change(items)
        for item in items:
            self.step()
            yield item

    def key_of(self, node: ast.stmt) -> Hashable:
        """Tells the loops of a function apart by where it was called from."""
        return (*self._calls, node)

    def key_of_call(self) -> Hashable:
        return tuple(self._calls)

    def define(self, node: source.FunctionNode, scope: Scope) -> Function:
        evaluate = Evaluator(self, scope)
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
        return Function(self, node, inspect.Signature(parameters), scope.file, scope, scope.outer)

    def adopt(self, function: FunctionType, node: source.FunctionNode) -> Function:
        outer = ChainMap(closure_of(function), function.__globals__)
        signature = inspect.signature(function, follow_wrapped=False)
        return Function(self, node, signature, function.__code__.co_filename, None, outer)

    def readable(self, function: Any) -> Any:
        """The interpreted twin of a user's function. Others run natively, on the same values."""
        if isinstance(function, MethodType):
            return MethodType(self.readable(function.__func__), function.__self__)
        if isinstance(function, functools.partial):
            return functools.partial(
                self.readable(function.func), *function.args, **function.keywords
            )
        call = inspect.getattr_static(type(function), "__call__", None)
        if isinstance(call, FunctionType) and not source.is_library(call):
            return MethodType(self.readable(call), function)
        if not isinstance(function, FunctionType) or source.is_library(function):
            return function
        node = source.find_definition(function)
        if node is None or source.contains(ast.iter_child_nodes(node), *UNSUPPORTED):
            return function
        return self.adopt(function, node)

    def call(
        self, node: ast.expr, function: Any, arguments: list[Any], keywords: dict[str, Any]
    ) -> Any:
        if len(self._calls) >= MOST_CALLS:
            raise ir.error(f"calls are nested more than {MOST_CALLS} deep")
        self._calls.append(node)
        callee = self.readable(function)
        inner = getattr(callee, "func", getattr(callee, "__func__", callee))
        if function is setattr:
            self.effects.before_change(arguments[0])
        reachable = [
            getattr(callee, "__self__", None),
            *getattr(callee, "args", ()),
            *arguments,
            *keywords.values(),
        ]
        try:
            with self.effects.watching([] if isinstance(inner, Function) else reachable):
                result = callee(*arguments, **keywords)
        finally:  # A print goes on after a failure.
            self._calls.pop()
        if isinstance(function, type) or function is sorted or isinstance(result, Iterator):
            self.effects.note_new(result)
        return result

    def bind(self, scope: Scope, name: str, value: Any) -> None:
        owner = scope.owner_of(name)
        if owner is None:
            raise ir.error(
                f"a kernel cannot assign '{name}', which belongs to a function outside it"
            )
        if owner is not scope:
            effects.require_level(owner.region, f"the nonlocal variable '{name}'")
        if isinstance(value, BufferBlock):
            value.variable = value.variable or (owner, name)
        held = value.slot if isinstance(value, BufferBlock) else getattr(value, "value", None)
        if isinstance(held, ir.Value) and not held.name:
            held.name = name
        symbol = getattr(value, "__dict__", {}).get("_symbol")
        if isinstance(symbol, ir.Symbol) and not symbol.name:
            symbol.name = name
        owner.variables[name] = value

    def place(self, scope: Scope, target: ast.expr) -> Place:
        if isinstance(target, ast.Name):
            name = target.id
            return Place(
                lambda: scope.lookup(name),
                lambda value: self.bind(scope, name, value),
                lambda: self.bind(scope, name, UNBOUND),
            )
        assert isinstance(target, ast.Attribute | ast.Subscript)
        evaluate = Evaluator(self, scope)
        owner = evaluate(target.value)
        kind, key = (
            ("attr", target.attr)
            if isinstance(target, ast.Attribute)
            else ("item", evaluate(target.slice))
        )
        evaluate.at(target)
        if kind == "item" and not hasattr(owner, "__setitem__"):
            raise ir.error(
                f"a {type(owner).__name__} cannot be assigned through an index",
                "tensors are written by ttl.copy, and blocks by store()",
                BadTypeError,
            )
        self.effects.before_change(owner)
        if kind == "attr":
            return Place(
                lambda: getattr(owner, key),
                lambda x: setattr(owner, key, x),
                lambda: delattr(owner, key),
            )
        return Place(
            lambda: owner[key], lambda x: owner.__setitem__(key, x), lambda: owner.__delitem__(key)
        )

    def assign(self, scope: Scope, target: ast.expr, value: Any) -> None:
        if not isinstance(target, ast.Tuple | ast.List):
            self.place(scope, target).set(value)
            return
        values = list(self.iterate(value))
        targets = list(target.elts)
        for index, part in enumerate(targets):
            if isinstance(part, ast.Starred) and len(values) >= len(targets) - 1:
                end = index + len(values) - len(targets) + 1
                values[index:end] = [self.effects.created(values[index:end])]
                targets[index] = part.value
        if len(values) != len(targets):
            raise ir.error(f"cannot unpack {len(values)} values into {len(targets)} names")
        for part, item in zip(targets, values, strict=True):
            self.assign(scope, part, item)


def _as_diagnostic(failure: Exception, location: Location) -> Error:
    if isinstance(failure, RecursionError):
        return BadValueError.at(location, "the kernel is nested too deeply")
    kind = BadTypeError if isinstance(failure, TypeError) else BadValueError
    return kind.at(location, f"{type(failure).__name__}: {failure}")


def trace(
    function: FunctionType,
    role: str,
    declared: Declarations,
    arguments: tuple[Any, ...] = (),
    keywords: Mapping[str, Any] | None = None,
) -> ir.Builder:
    """Traces a kernel, again whenever that shows that a loop needs other treatment."""
    code = function.__code__
    node = source.find_definition(function)
    if node is None:
        raise Error.at(
            Location(code.co_filename, code.co_firstlineno),
            f"the source of the kernel '{function.__name__}' cannot be read",
            "define the operation in a file or a notebook cell",
        )
    decisions = Decisions()
    while True:
        builder = ir.Builder(role, source.location_of(node, code.co_filename), declared)
        interpreter = Interpreter(builder, decisions)
        try:
            with ir.building(builder):
                interpreter.adopt(function, node)(*arguments, **(keywords or {}))
            for held in builder.acquired.values():
                for block in held:
                    block.references.check()
            return builder
        except NeedsUnrolling as request:
            if request.loops <= decisions.unrolled:
                raise request.otherwise from None
            decisions.unrolled |= request.loops
        except Retrace:
            pass
        except Error as failure:
            raise failure.with_traceback(None) from None
        except Exception as failure:
            raise _as_diagnostic(failure, builder.location) from None
        interpreter.effects.undo()
        if role == "unified":
            declared.forget()
