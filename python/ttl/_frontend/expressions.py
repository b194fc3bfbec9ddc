"""Evaluates Python expressions in which some values are known only when the kernel runs."""

from __future__ import annotations

import ast
import functools
from collections.abc import Callable, Hashable, Iterable, Iterator
from types import MethodType
from typing import Any, Protocol

from ttl._frontend import (
    attributes,
    generators,
    ir,
    native,
    prints,
    protocols,
    provenance,
    scalars,
    streams,
    syntax,
    tables,
)
from ttl._frontend.buffers import DataflowBuffer
from ttl._frontend.control import Branch, Decisions
from ttl._frontend.functions import Function
from ttl._frontend.harmless import is_harmless
from ttl._frontend.protocols import BINARY, created, iterate, negation, truth
from ttl._frontend.scalars import Scalar
from ttl._frontend.scope import Place, Scope
from ttl._frontend.streams import Stream

_LONGEST_TABLE = 4096
_UNARY = {ast.USub: "neg", ast.UAdd: "pos", ast.Invert: "invert"}
_COMPARISONS = {
    ast.Eq: "eq",
    ast.NotEq: "ne",
    ast.Lt: "lt",
    ast.LtE: "le",
    ast.Gt: "gt",
    ast.GtE: "ge",
}


def _compare(op: ast.cmpop, a: Any, b: Any) -> Any:
    if type(op) in _COMPARISONS:
        return protocols.compare(_COMPARISONS[type(op)], a, b)
    by_identity = isinstance(op, ast.Is | ast.IsNot)
    holds = protocols.identical(a, b) if by_identity else protocols.contains(b, a)
    return holds if isinstance(op, ast.Is | ast.In) else negation(holds)


def _is_table(value: Any) -> bool:
    return (
        type(value) in (list, tuple)
        and 0 < len(value) <= _LONGEST_TABLE
        and all(type(item) is int and ir.INT_MIN <= item <= ir.INT_MAX for item in value)
    )


def converted(convert: Callable[..., str], value: Any, *rest: Any) -> str:
    """Turns a value into text. `convert` is `str`, `repr`, `ascii` or `format`."""
    if provenance.is_atom(value):
        return convert(value, *rest)
    return str(native.run(convert, value, *rest))


class Context(Protocol):
    """What expressions and statements need of `interpreter.Interpreter`, which runs them."""

    builder: ir.Builder
    decisions: Decisions
    handling: list[BaseException]

    def step(self) -> None: ...
    def key_of(self, node: ast.stmt) -> Hashable: ...
    def call(self, function: Any, /, *arguments: Any, **keywords: Any) -> Any: ...
    def bind(self, scope: Scope, name: str, value: Any) -> None: ...
    def place(self, scope: Scope, target: ast.expr) -> Place: ...
    def assign(self, scope: Scope, target: ast.expr, value: Any) -> None: ...


class Evaluator:
    def __init__(self, interpreter: Context, scope: Scope) -> None:
        self._interpreter = interpreter
        self.scope = scope

    def at(self, node: ast.expr | ast.stmt | ast.pattern) -> None:
        """What is emitted or raised next belongs to this node."""
        self._interpreter.builder.location = syntax.location_of(node, self.scope.outer.file)

    def __call__(self, node: ast.expr) -> Any:
        self.at(node)
        method = getattr(self, f"_{type(node).__name__.lower()}", None)
        if method is None:
            raise ir.error(
                f"a '{type(node).__name__.lower()}' expression is not supported in a kernel"
            )
        if not (varying := self._interpreter.builder.varying):
            return method(node)
        since = len(varying.noted)
        varying.before(node)
        value = method(node)
        varying.note(node, value, since)
        return value

    def each(self, nodes: Iterable[ast.expr]) -> list[Any]:
        values: list[Any] = []
        for node in nodes:
            if isinstance(node, ast.Starred):
                values += iterate(self(node.value))
            else:
                values.append(self(node))
        return values

    def _unpacked(self, node: ast.expr) -> dict[Any, Any]:
        """The dictionary that `**node` unpacks."""
        mapping = self(node)
        return mapping if type(mapping) is dict else native.run(dict, mapping)

    def keywords(self, nodes: Iterable[ast.keyword]) -> dict[str, Any]:
        values: dict[str, Any] = {}
        for node in nodes:
            more = {node.arg: self(node.value)} if node.arg else self._unpacked(node.value)
            for name in more.keys() & values.keys():
                raise TypeError(f"got multiple values for keyword argument '{name}'")
            values |= more
        return values

    def _constant(self, node: ast.Constant) -> Any:
        return node.value

    def _name(self, node: ast.Name) -> Any:
        return self.scope.lookup(node.id)

    def _tuple(self, node: ast.Tuple) -> Any:
        return tuple(self.each(node.elts))

    def _list(self, node: ast.List) -> Any:
        return created(self.each(node.elts))

    def _set(self, node: ast.Set) -> Any:
        return native.run(set, self.each(node.elts))

    def _dict(self, node: ast.Dict) -> Any:
        result = created({})
        for key, value in zip(node.keys, node.values, strict=True):
            if key is None:
                result |= self._unpacked(value)
            else:
                protocols.set_item(result, self(key), self(value))
        return result

    def _slice(self, node: ast.Slice) -> Any:
        return slice(*(part and self(part) for part in (node.lower, node.upper, node.step)))

    def _attribute(self, node: ast.Attribute) -> Any:
        owner = self(node.value)
        self.at(node)
        return attributes.get_attribute(owner, node.attr)

    def _subscript(self, node: ast.Subscript) -> Any:
        owner, index = self(node.value), self(node.slice)
        self.at(node)
        if not (isinstance(index, Scalar) and _is_table(owner)):
            return protocols.get_item(owner, index)
        failure = f"index {{}} is outside a sequence of {len(owner)}"
        scalars.check_as_python(index, -len(owner), len(owner) - 1, failure, IndexError)
        position = index.as_int() if index.nonnegative else index.as_int() % len(owner)
        return tables.lookup(getattr(node.value, "id", "table"), owner, position)

    def _namedexpr(self, node: ast.NamedExpr) -> Any:
        value = self(node.value)
        self._interpreter.bind(self.scope, node.target.id, value)
        return value

    def _lambda(self, node: ast.Lambda) -> Any:
        return Function.define(node, self.scope, self)

    def _unaryop(self, node: ast.UnaryOp) -> Any:
        operand = self(node.operand)
        self.at(node)
        if isinstance(node.op, ast.Not):
            return negation(operand)
        return protocols.unary(_UNARY[type(node.op)], operand)

    def _binop(self, node: ast.BinOp) -> Any:
        chain = [node]  # A long sum is a deep tree, so its spine is walked without recursion.
        while isinstance(chain[-1].left, ast.BinOp):
            chain.append(chain[-1].left)
        varying = self._interpreter.builder.varying
        since = len(varying.noted) if varying else 0
        result = self(chain[-1].left)
        for link in reversed(chain):
            right = self(link.right)
            self.at(link)
            result = protocols.binary(BINARY[type(link.op)], result, right)
            if varying:
                varying.note(link, result, since)
        return result

    def choose(self, condition: Any, then: Callable[[], Any], otherwise: Callable[[], Any]) -> Any:
        holds = truth(condition)
        if not isinstance(holds, Scalar):
            return then() if holds else otherwise()
        location = self._interpreter.builder.location
        branch = Branch(holds)
        results = branch.run(self.scope, then, otherwise)
        branch.speculate()
        self._interpreter.builder.location = location
        return branch.merge(".", *results)

    def _ifexp(self, node: ast.IfExp) -> Any:
        return self.choose(self(node.test), lambda: self(node.body), lambda: self(node.orelse))

    def _short_circuit(self, first: Any, rest: Callable[[], Any], conjunction: bool) -> Any:
        # Where a truth value decides, the result is known to be that truth value.
        is_bool = scalars.is_boolean(first) and scalars.is_exact(first)
        decided = (not conjunction) if is_bool else first
        arms = (rest, lambda: decided) if conjunction else (lambda: decided, rest)
        return self.choose(first, *arms)

    def _boolop(self, node: ast.BoolOp, index: int = 0) -> Any:
        value = self(node.values[index])
        if index + 1 == len(node.values):
            return value
        rest = functools.partial(self._boolop, node, index + 1)
        return self._short_circuit(value, rest, isinstance(node.op, ast.And))

    def _compare(self, node: ast.Compare) -> Any:
        def link(index: int, left: Any) -> Any:
            right = self(node.comparators[index])
            self.at(node)
            result = _compare(node.ops[index], left, right)
            if index + 1 == len(node.ops):
                return result
            return self._short_circuit(result, lambda: link(index + 1, right), conjunction=True)

        return link(0, self(node.left))

    def _joinedstr(self, node: ast.JoinedStr) -> Any:
        return "".join(self.each(node.values))

    def _formattedvalue(self, node: ast.FormattedValue) -> Any:
        value = self(node.value)
        specification = self(node.format_spec) if node.format_spec else ""
        self.at(node)
        if node.conversion != -1:
            value = converted({"s": str, "r": repr, "a": ascii}[chr(node.conversion)], value)
        return converted(format, value, specification)

    def _yield(self, node: ast.Yield) -> Any:
        value = node.value and self(node.value)
        self.at(node)
        return generators.suspend(value)

    def _yieldfrom(self, node: ast.YieldFrom) -> Any:
        inner = iterate(self(node.value))
        resume: Callable[[], Any] = inner.__next__
        while True:
            try:
                item = resume()
            except StopIteration as end:
                return end.value
            self.at(node)
            if not isinstance(inner, generators.Generator):
                generators.suspend(item)
                continue
            try:
                resume = functools.partial(inner.send, generators.suspend(item))
            except (Exception, GeneratorExit) as thrown:
                resume = functools.partial(inner.throw, thrown)

    def _comprehend(self, clauses: list[ast.comprehension], *parts: ast.expr) -> Iterator[Any]:
        names = syntax.assigned_names(clause.target for clause in clauses)
        scope = Scope(names, self.scope, self.scope.outer)
        inner = Evaluator(self._interpreter, scope)

        def expand(depth: int, items: Iterator[Any]) -> Iterator[Any]:
            clause = clauses[depth]
            for item in items:
                self._interpreter.assign(scope, clause.target, item)
                if not all(truth(inner(condition)) for condition in clause.ifs):
                    continue
                if depth + 1 < len(clauses):
                    yield from expand(depth + 1, iterate(inner(clauses[depth + 1].iter)))
                else:
                    yield inner(parts[0]) if len(parts) == 1 else tuple(map(inner, parts))

        return expand(0, iterate(self(clauses[0].iter)))

    def _listcomp(self, node: ast.ListComp) -> Any:
        return created(list(self._comprehend(node.generators, node.elt)))

    def _setcomp(self, node: ast.SetComp) -> Any:
        return native.run(set, list(self._comprehend(node.generators, node.elt)))

    def _dictcomp(self, node: ast.DictComp) -> Any:
        result = created({})
        for key, value in self._comprehend(node.generators, node.key, node.value):
            protocols.set_item(result, key, value)
        return result

    def _generatorexp(self, node: ast.GeneratorExp) -> Any:
        return Stream(self._comprehend(node.generators, node.elt).__next__)

    def _quantify(self, node: ast.GeneratorExp, decisive: bool) -> Any:
        """`any` or `all`, which evaluate each item only if none before it has decided."""
        [clause] = node.generators
        since = streams.now()
        items = iterate(self(clause.iter))
        scope = Scope(syntax.assigned_names([clause.target]), self.scope, self.scope.outer)
        inner = Evaluator(self._interpreter, scope)

        def decides(conditions: list[ast.expr]) -> Any:
            if conditions:
                return inner.choose(inner(conditions[0]), lambda: decides(conditions[1:]), bool)
            return truth(inner(node.elt)) if decisive else negation(inner(node.elt))

        ended: Any = False
        for item in items:
            self._interpreter.assign(scope, clause.target, item)
            ended = inner.choose(ended, lambda: True, lambda: decides(clause.ifs))
            if ended is True or (items.since < since and ended):
                break
        return ended if decisive else negation(ended)

    def _call(self, node: ast.Call) -> Any:
        function = self(node.func)
        if function is print:
            return prints.call(self, node)
        if not node.args and (function is super or function is globals):
            if function is globals:
                return self.scope.outer.globals
            return super(self.scope.lookup("__class__"), self.scope.first_argument)
        match node:
            case ast.Call(args=[ast.GeneratorExp(generators=[_]) as items], keywords=[]):
                if function is any or function is all:
                    return self._quantify(items, decisive=function is any)
        arguments = self.each(node.args)
        # `name` is a label for upstream's simulator, which may be made of run-time values.
        acquires = type(function) is MethodType and isinstance(function.__self__, DataflowBuffer)
        keywords = self.keywords(
            x
            for x in node.keywords
            if not (acquires and x.arg == "name" and is_harmless(x.value, self.scope))
        )
        self.at(node)
        if varying := self._interpreter.builder.varying:
            varying.note_call([*arguments, *keywords.values()])
        return self._interpreter.call(function, *arguments, **keywords)
