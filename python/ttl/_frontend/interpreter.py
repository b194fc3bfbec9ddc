"""One attempt at tracing a kernel: its calls, its assignments and its limits."""

from __future__ import annotations

import ast
import contextlib
import functools
import itertools
from collections.abc import Callable, Hashable
from types import CellType, MethodType
from typing import Any

from tilewright._errors import Error, Location
from ttl._frontend import attributes, effects, functions, ir, native, protocols, provenance, source
from ttl._frontend.buffers import BufferBlock
from ttl._frontend.control import Decisions, enclosing_loops
from ttl._frontend.expressions import Evaluator
from ttl._frontend.functions import Function
from ttl._frontend.generators import Generator
from ttl._frontend.safe_calls import safe_form_of
from ttl._frontend.scalars import NeedsUnrolling, Scalar
from ttl._frontend.scope import UNBOUND, Place, Scope
from ttl._frontend.statements import Frame

MOST_STEPS = 100_000
MOST_CALLS = 32


class Interpreter:
    def __init__(self, builder: ir.Builder, decisions: Decisions, history: effects.History) -> None:
        self.builder = builder
        builder.interpreter = self
        self.decisions = decisions
        self.effects = effects.Effects(history)
        self.calls: list[Location] = []
        self.generators: list[Generator] = []
        self.handling: list[BaseException] = []  # What a bare `raise` raises is the last.
        #: By id: the tuples that stand for either of two, with the condition that chooses.
        self.merged: dict[int, tuple[object, Scalar]] = {}
        self.steps = 0

    def step(self) -> None:
        self.steps += 1
        if self.steps > MOST_STEPS:
            raise ir.too_large(f"unrolling the kernel takes more than {MOST_STEPS} steps")

    def key_of(self, node: ast.stmt) -> Hashable:
        """Tells the loops of a function apart by where it was called from."""
        return (*self.calls, node)

    def key_of_call(self) -> Hashable:
        return tuple(self.calls)

    def run(self, scope: Scope, body: list[ast.stmt] | ast.expr) -> Any:
        location = self.builder.location
        result = Frame(self, scope).run(body)
        self.builder.location = location
        return result

    def called_back(self, work: Callable[[], Any]) -> Any:
        """Runs interpreted code. If native code has called it, checks the result that it gets."""
        builder = self.builder
        if builder.native is None:
            return work()
        caller, builder.native = builder.native, None
        try:
            result = work()
            native.require_harmless(result)
        except Error as refusal:
            builder.interruption = refusal
            raise
        finally:
            builder.native = caller
        return result

    def _interpreted(self, function: Any) -> Function | None:
        definition = source.find_definition(function) if provenance.is_users(function) else None
        if definition is None or not functions.is_supported(definition.node):
            return None
        return Function.adopt(function, definition)

    def call(self, function: Any, /, *arguments: Any, **keywords: Any) -> Any:
        if len(self.calls) >= MOST_CALLS:
            error = ir.error(f"calls are nested more than {MOST_CALLS} deep")
            raise NeedsUnrolling(enclosing_loops(), error)
        self.calls.append(self.builder.location)
        try:
            return self.invoke(function, *arguments, **keywords)
        finally:
            self.calls.pop()

    def invoke(self, function: Any, /, *arguments: Any, **keywords: Any) -> Any:
        """Like `call`, but adds no entry to the stack of calls."""
        if type(function) is MethodType:
            return self.invoke(function.__func__, function.__self__, *arguments, **keywords)
        if type(function) is functools.partial:
            keywords = function.keywords | keywords
            return self.invoke(function.func, *function.args, *arguments, **keywords)
        if provenance.is_own(function) or provenance.is_own(getattr(function, "__self__", None)):
            return function(*arguments, **keywords)
        if method := provenance.users_method(function, "__call__"):
            return self.invoke(method, function, *arguments, **keywords)
        if getattr(function, "__code__", None) is provenance.CONTEXT_MANAGER_CODE:
            if inner := self._interpreted(function.__wrapped__):
                return contextlib.contextmanager(inner)(*arguments, **keywords)
        if callee := self._interpreted(function) or safe_form_of(function, arguments):
            return callee(*arguments, **keywords)
        return native.run(function, *arguments, **keywords)

    def bind(self, scope: Scope, name: str, value: Any) -> None:
        owner = scope.owner_of(name)
        if not isinstance(owner, Scope):
            self.effects.before_change(owner, f"the outside variable '{name}'")
            _bind_outside(owner, name, value)
            return
        if owner is not scope:
            effects.require_level(owner.region, f"the nonlocal variable '{name}'")
        if isinstance(value, BufferBlock):
            value.variable = value.variable or (owner, name)
        if provenance.is_own(value) and not isinstance(value, type):
            held = value.slot if isinstance(value, BufferBlock) else getattr(value, "value", None)
            for named in (held, getattr(value, "_symbol", None)):
                if isinstance(named, ir.Value | ir.Symbol) and not named.name:
                    named.name = name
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
        ways: tuple[Any, ...]
        if isinstance(target, ast.Attribute):
            key = target.attr
            ways = attributes.get_attribute, attributes.set_attribute, attributes.delete_attribute
        else:
            key = evaluate(target.slice)
            ways = protocols.get_item, protocols.set_item, protocols.delete_item
        evaluate.at(target)
        return Place(*(functools.partial(way, owner, key) for way in ways))

    def assign(self, scope: Scope, target: ast.expr, value: Any) -> None:
        if not isinstance(target, ast.Tuple | ast.List):
            self.place(scope, target).set(value)
            return
        targets = list(target.elts)
        most = None if any(isinstance(x, ast.Starred) for x in targets) else len(targets) + 1
        whole = type(value) in (tuple, list)
        values = list(itertools.islice(protocols.iterate(value), None if whole else most))
        for index, part in enumerate(targets):
            if isinstance(part, ast.Starred) and len(values) >= len(targets) - 1:
                end = index + len(values) - len(targets) + 1
                values[index:end] = [self.effects.created(values[index:end])]
                targets[index] = part.value
        if len(values) != len(targets):
            raise ValueError(f"cannot unpack {len(values)} values into {len(targets)} names")
        for part, item in zip(targets, values, strict=True):
            self.assign(scope, part, item)


def _bind_outside(owner: CellType | dict[str, Any], name: str, value: Any) -> None:
    if isinstance(owner, CellType) and value is UNBOUND:
        del owner.cell_contents
    elif isinstance(owner, CellType):
        owner.cell_contents = value
    elif value is UNBOUND:
        del owner[name]
    else:
        owner[name] = value
