"""Evaluates Python expressions in which some values are known only when the kernel runs."""

from __future__ import annotations

import ast
import functools
import operator
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from ttl._frontend import blocks, ir, prints, scalars, source, tables
from ttl._frontend.blocks import Block
from ttl._frontend.buffers import DataflowBuffer
from ttl._frontend.control import Branch
from ttl._frontend.scalars import Integer, Scalar
from ttl._frontend.scope import Scope

if TYPE_CHECKING:
    from ttl._frontend.interpreter import Interpreter

_LONGEST_TABLE = 4096

#: The names of the functions in `operator`.
BINARY = {
    ast.Add: "add",
    ast.Sub: "sub",
    ast.Mult: "mul",
    ast.Div: "truediv",
    ast.FloorDiv: "floordiv",
    ast.Mod: "mod",
    ast.Pow: "pow",
    ast.MatMult: "matmul",
    ast.LShift: "lshift",
    ast.RShift: "rshift",
    ast.BitAnd: "and",
    ast.BitOr: "or",
    ast.BitXor: "xor",
}
_ORDERS = {ast.Lt: operator.lt, ast.LtE: operator.le, ast.Gt: operator.gt, ast.GtE: operator.ge}


@dataclass
class RuntimeRange:
    """A `range` whose bounds are not all constants."""

    start: Integer
    stop: Integer
    step: Integer

    def __iter__(self) -> Iterator[int]:
        return iter(range(self.start, self.stop, self.step))

    def __reversed__(self) -> Any:
        last = (
            self.start
            + (self.stop - self.start - (1 if self.step > 0 else -1)) // self.step * self.step
        )
        return RuntimeRange(last, self.start - self.step, -self.step)


def truth(value: Any = False) -> Scalar | bool:
    return value.truth() if isinstance(value, Scalar) else bool(value)


def negation(value: Any) -> Scalar | bool:
    return value.negation() if isinstance(value, Scalar) else not value


_UNARY: dict[type, Callable[[Any], Any]] = {
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
    ast.Invert: operator.invert,
    ast.Not: negation,
}


def _any(values: Iterable[Any]) -> Any:
    result: Any = False
    for value in values:
        holds = truth(value)
        if holds is True:
            return True
        result = holds if result is False else (result if holds is False else result | holds)
    return result


def _all(values: Iterable[Any]) -> Any:
    return negation(_any(map(negation, values)))


def _equal(a: Any, b: Any) -> Any:
    if type(a) is type(b) and isinstance(a, tuple | list):
        return len(a) == len(b) and _all(map(_equal, a, b))
    return a == b


def _compare(op: ast.cmpop, a: Any, b: Any) -> Any:
    match op:
        case ast.Eq():
            return _equal(a, b)
        case ast.NotEq():
            return negation(_equal(a, b)) if isinstance(a, tuple | list) else a != b
        case ast.Is():
            both = scalars.is_boolean(a) and scalars.is_boolean(b)
            return a == b if both and (isinstance(a, Scalar) or isinstance(b, Scalar)) else a is b
        case ast.IsNot():
            return negation(_compare(ast.Is(), a, b))
        case ast.In():
            if isinstance(b, range | RuntimeRange) and scalars.is_integer(a):
                inside = (
                    (b.start <= a) & (a < b.stop) if b.step > 0 else (b.stop < a) & (a <= b.start)
                )
                return inside if abs(b.step) == 1 else inside & ((a - b.start) % b.step == 0)
            if isinstance(b, tuple | list | set) and not isinstance(a, Block):
                return _any(_equal(a, item) for item in b)
            return a in b
        case ast.NotIn():
            return negation(_compare(ast.In(), a, b))
    return _ORDERS[type(op)](a, b)


def _range(*bounds: Any) -> Any:
    if not 1 <= len(bounds) <= 3 or not any(isinstance(bound, Scalar) for bound in bounds):
        return range(*bounds)
    checked = [x if isinstance(x, Scalar) else operator.index(x) for x in bounds]
    start, stop, *step = [0, *checked] if len(checked) == 1 else checked
    return RuntimeRange(start, stop, step[0] if step else 1)


def _extreme(builtin: Any, of_scalars: Callable[[Any, Any], Any]) -> Callable[..., Any]:
    def extreme(*arguments: Any, **keywords: Any) -> Any:
        values = list(arguments[0]) if len(arguments) == 1 else arguments
        if any(isinstance(value, Block) for value in values):
            return functools.reduce(lambda a, b: blocks.apply(builtin.__name__, [a, b]), values)
        if not keywords and values and all(map(scalars.is_integer, values)):
            return functools.reduce(of_scalars, values)
        return builtin(values, **keywords)

    return extreme


def _int(*arguments: Any) -> Any:
    return +arguments[0] if arguments and isinstance(arguments[0], Scalar) else int(*arguments)


def _example(value: Any) -> Any:
    """A constant of the type that Python would give the value."""
    if isinstance(value, Scalar):
        return False if scalars.is_boolean(value) else 0
    return value


def _isinstance(value: Any, kinds: Any) -> bool:
    return isinstance(_example(value), kinds)


def _type(value: Any) -> type:
    return type(_example(value))


#: By id: the builtins that cannot defer to their arguments.
_BUILTINS: dict[int, Callable[..., Any]] = {
    id(range): _range,
    id(min): _extreme(min, scalars.minimum),
    id(max): _extreme(max, scalars.maximum),
    id(any): _any,
    id(all): _all,
    id(int): _int,
    id(bool): truth,
    id(isinstance): _isinstance,
    id(type): _type,
}


class Evaluator:
    def __init__(self, interpreter: Interpreter, scope: Scope) -> None:
        self._interpreter = interpreter
        self._scope = scope

    def at(self, node: ast.expr | ast.stmt) -> None:
        """What is emitted or raised next belongs to this node."""
        self._interpreter.builder.location = source.location_of(node, self._scope.file)

    def __call__(self, node: ast.expr) -> Any:
        self.at(node)
        method = getattr(self, f"_{type(node).__name__.lower()}", None)
        if method is None:
            raise ir.error(
                f"a '{type(node).__name__.lower()}' expression is not supported in a kernel"
            )
        return method(node)

    def each(self, nodes: Iterable[ast.expr]) -> list[Any]:
        values: list[Any] = []
        for node in nodes:
            if isinstance(node, ast.Starred):
                values += self._interpreter.iterate(self(node.value))
            else:
                values.append(self(node))
        return values

    def keywords(self, nodes: Iterable[ast.keyword]) -> dict[str, Any]:
        values: dict[str, Any] = {}
        for keyword in nodes:
            value = self(keyword.value)
            values |= value if keyword.arg is None else {keyword.arg: value}
        return values

    def _constant(self, node: ast.Constant) -> Any:
        return node.value

    def _name(self, node: ast.Name) -> Any:
        return self._scope.lookup(node.id)

    def _tuple(self, node: ast.Tuple) -> Any:
        return tuple(self.each(node.elts))

    def _list(self, node: ast.List) -> Any:
        return self._interpreter.effects.created(self.each(node.elts))

    def _set(self, node: ast.Set) -> Any:
        return self._interpreter.effects.created(set(self.each(node.elts)))

    def _dict(self, node: ast.Dict) -> Any:
        result: dict[Any, Any] = {}
        for key, value in zip(node.keys, node.values, strict=True):
            result |= self(value) if key is None else {self(key): self(value)}
        return self._interpreter.effects.created(result)

    def _slice(self, node: ast.Slice) -> Any:
        return slice(*(part and self(part) for part in (node.lower, node.upper, node.step)))

    def _attribute(self, node: ast.Attribute) -> Any:
        owner = self(node.value)
        self.at(node)
        return getattr(owner, node.attr)

    def _subscript(self, node: ast.Subscript) -> Any:
        owner, index = self(node.value), self(node.slice)
        self.at(node)
        if (
            isinstance(index, Scalar)
            and type(owner) in (list, tuple)
            and 0 < len(owner) <= _LONGEST_TABLE
        ):
            if all(type(item) is int and ir.INT_MIN <= item <= ir.INT_MAX for item in owner):
                scalars.check(
                    index,
                    -len(owner),
                    len(owner) - 1,
                    f"index {{}} is outside a sequence of {len(owner)}",
                )
                position = index if index.nonnegative else index % len(owner)
                return tables.lookup(getattr(node.value, "id", "table"), owner, position)
        return owner[index]

    def _namedexpr(self, node: ast.NamedExpr) -> Any:
        value = self(node.value)
        self._interpreter.bind(self._scope, node.target.id, value)
        return value

    def _lambda(self, node: ast.Lambda) -> Any:
        return self._interpreter.define(node, self._scope)

    def _unaryop(self, node: ast.UnaryOp) -> Any:
        operand = self(node.operand)
        self.at(node)
        return _UNARY[type(node.op)](operand)

    def _binop(self, node: ast.BinOp) -> Any:
        chain = [node]  # A long sum is a deep tree, so its spine is walked without recursion.
        while isinstance(chain[-1].left, ast.BinOp):
            chain.append(chain[-1].left)
        result = self(chain[-1].left)
        for link in reversed(chain):
            right = self(link.right)
            self.at(link)
            result = getattr(operator, f"__{BINARY[type(link.op)]}__")(result, right)
        return self._interpreter.effects.created(result)

    def _choose(self, condition: Any, then: Callable[[], Any], otherwise: Callable[[], Any]) -> Any:
        holds = truth(condition)
        if not isinstance(holds, Scalar):
            return then() if holds else otherwise()
        location = self._interpreter.builder.location
        branch = Branch(holds)
        results = branch.run(self._scope, then, otherwise)
        branch.speculate()
        self._interpreter.builder.location = location
        return branch.merge(".", *results)

    def _ifexp(self, node: ast.IfExp) -> Any:
        return self._choose(self(node.test), lambda: self(node.body), lambda: self(node.orelse))

    def _short_circuit(self, first: Any, rest: Callable[[], Any], conjunction: bool) -> Any:
        # Where a truth value decides, the result is known to be that truth value.
        decided = (not conjunction) if scalars.is_boolean(first) else first
        arms = (rest, lambda: decided) if conjunction else (lambda: decided, rest)
        return self._choose(first, *arms)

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
        if isinstance(value, Scalar):
            value.needs_constant()
        if node.conversion != -1:
            value = {"s": str, "r": repr, "a": ascii}[chr(node.conversion)](value)
        return format(value, self(node.format_spec) if node.format_spec else "")

    def _comprehend(self, generators: list[ast.comprehension], *parts: ast.expr) -> Iterator[Any]:
        names = source.assigned_names(generator.target for generator in generators)
        scope = Scope(self._scope.file, names, self._scope, self._scope.outer)
        inner = Evaluator(self._interpreter, scope)

        def expand(depth: int, items: Any) -> Iterator[Any]:
            generator = generators[depth]
            for item in self._interpreter.iterate(items):
                self._interpreter.assign(scope, generator.target, item)
                if not all(inner(condition) for condition in generator.ifs):
                    continue
                if depth + 1 < len(generators):
                    yield from expand(depth + 1, inner(generators[depth + 1].iter))
                else:
                    yield inner(parts[0]) if len(parts) == 1 else tuple(map(inner, parts))

        return expand(0, self(generators[0].iter))

    def _listcomp(self, node: ast.ListComp) -> Any:
        return self._interpreter.effects.created(list(self._comprehend(node.generators, node.elt)))

    def _setcomp(self, node: ast.SetComp) -> Any:
        return self._interpreter.effects.created(set(self._comprehend(node.generators, node.elt)))

    def _dictcomp(self, node: ast.DictComp) -> Any:
        pairs = self._comprehend(node.generators, node.key, node.value)
        return self._interpreter.effects.created(dict(pairs))

    def _generatorexp(self, node: ast.GeneratorExp) -> Any:
        return self._interpreter.effects.created(self._comprehend(node.generators, node.elt))

    def _call(self, node: ast.Call) -> Any:
        function = self(node.func)
        if function is print:
            return prints.call(self, node)
        arguments = self.each(node.args)
        # `name` is a label for upstream's simulator, which may be made of run-time values.
        acquires = isinstance(getattr(function, "__self__", None), DataflowBuffer)
        keywords = self.keywords(x for x in node.keywords if not (acquires and x.arg == "name"))
        self.at(node)
        return self._interpreter.call(
            node, _BUILTINS.get(id(function), function), arguments, keywords
        )
