"""Branches and loops whose course is known only when the kernel runs.

Their bodies are traced once. A variable that they assign becomes a `Deferred`, which adds a result
to the branch, or a carried value to the loop, when it is first read. Integers, truth values and
blocks can be carried; anything else asks for the loop to be unrolled.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Any, NoReturn

from tilewright._errors import BadValueError, Note
from tilewright._runtime import DataType
from ttl._frontend import blocks, ir, scalars
from ttl._frontend.blocks import Block, Expression
from ttl._frontend.scalars import Integer, Loops, NeedsUnrolling, Scalar
from ttl._frontend.scope import UNBOUND, Deferred, Scope, resolve

MOST_NESTING = 48

_SPECULATABLE = {
    f"arith.{name}"
    for name in (
        "constant",
        "cmpi",
        "andi",
        "ori",
        "xori",
        "extui",
        "addi",
        "subi",
        "minsi",
        "maxsi",
    )
}


class Retrace(Exception):
    """`Decisions` has changed, and the kernel must be traced again."""


@dataclass(frozen=True)
class Form:
    """How a value crosses a loop or a branch."""

    type: ir.Type
    untyped: bool = False

    @staticmethod
    def of(value: Any) -> Form | None:
        if isinstance(value, Block):
            return Form(blocks.block_type(value.shape, value.dtype), value.untyped)
        if scalars.is_integer(value):
            return Form(ir.BOOL if scalars.is_boolean(value) else ir.INT)
        return None

    def join(self, other: Form | None) -> Form | None:
        """The form that holds values of both."""
        if other is None or self.type.shape != other.type.shape:
            return None
        if self == other or other.untyped:
            return self
        if self.untyped:
            return other
        return Form(
            blocks.block_type(self.type.shape, DataType.FLOAT32) if self.type.shape else ir.INT
        )

    def lower(self, value: Any) -> ir.Value:
        """In the current region. For `UNBOUND`, a value that is never read."""
        if self.type == ir.BOOL:
            return scalars.bool_value(False if value is UNBOUND else value)
        if self.type == ir.INT:
            return scalars.int_value(0 if value is UNBOUND else value)
        builder = ir.builder("a block that outlives a loop or a branch", "compute")
        if value is UNBOUND:
            return builder.value("ttl.fill", self.type, value=0.0)
        result: ir.Value = builder.require_visible(value.carried())
        return (
            result
            if result.type == self.type
            else builder.value("ttl.convert", self.type, [result])
        )

    def wrap(self, value: ir.Value, loops: Loops, nonnegative: bool = False) -> Any:
        return (
            Expression(value, self.untyped)
            if self.type.shape
            else Scalar(value, loops, nonnegative)
        )


@dataclass
class Decisions:
    """What earlier traces of a kernel have learnt."""

    unrolled: set[Hashable] = field(default_factory=set)
    forms: dict[tuple[Hashable, str], Form] = field(default_factory=dict)


def label(name: str) -> str:
    """The interpreter's own variables begin with a dot."""
    return "the result" if name.startswith(".") else f"'{name}'"


def describe(value: Any) -> str:
    return "an integer" if scalars.is_integer(value) else blocks.describe(value)


def new_region(depends_on: Loops) -> ir.Region:
    region = ir.builder().new_region(depends_on)
    if sum(1 for _ in region.outwards()) > MOST_NESTING:
        raise ir.error(f"loops and branches are nested more than {MOST_NESTING} deep")
    return region


def _same(a: Any, b: Any) -> bool:
    simple = type(a) is type(b) and isinstance(a, int | float | str)
    return a is b or (simple and a == b)


class Branch:
    def __init__(self, condition: Scalar) -> None:
        self._builder = ir.builder()
        self._condition = condition
        self._region = self._builder.region
        self._op = self._builder.effect("scf.if", [scalars.bool_value(condition)])
        self._op.regions = [new_region(condition.loops), new_region(condition.loops)]

    def run(self, scope: Scope, then: Callable[[], Any], otherwise: Callable[[], Any]) -> list[Any]:
        """Traces both arms, merges the scope's variables, and returns what each arm returned."""
        before = scope.variables
        results, outcomes = [], []
        for region, arm in zip(self._op.regions, (then, otherwise), strict=True):
            scope.variables = dict(before)
            with self._builder.within(region):
                results.append(arm())
            outcomes.append(scope.variables)
        scope.variables = {
            name: self._defer(name, *(outcome.get(name, UNBOUND) for outcome in outcomes))
            for name in outcomes[0] | outcomes[1]
        }
        return results

    def _defer(self, name: str, a: Any, b: Any) -> Any:
        return a if _same(a, b) else Deferred(lambda: self.merge(name, resolve(a), resolve(b)))

    def speculate(self) -> None:
        """Moves harmless arithmetic out of the arms, so that `a < b and c < d` stays one test."""
        for region in self._op.regions:
            if all(op.name in _SPECULATABLE for op in region.ops[:-1]):
                position = self._region.ops.index(self._op)
                self._region.ops[position:position] = region.ops[:-1]
                for op in region.ops[:-1]:
                    op.results[0].region = self._region
                del region.ops[:-1]

    def merge(self, name: str, a: Any, b: Any) -> Any:
        if _same(a, b):
            return a
        values = [value for value in (a, b) if value is not UNBOUND]
        if len(values) == 1 and not name.startswith("."):
            self._refuse(f"{label(name)} is assigned in only one arm of a branch")
        if values[0] is None and values[-1] is None:
            return None
        if all(type(value) is tuple and len(value) == len(values[0]) for value in values):
            filled = [(UNBOUND,) * len(values[0]) if x is UNBOUND else x for x in (a, b)]
            return tuple(self.merge(name, x, y) for x, y in zip(*filled, strict=True))

        first = Form.of(values[0])
        form = first and first.join(Form.of(values[-1]))
        if form is None:
            self._refuse(
                f"{label(name)} is {describe(a)} after one arm of a branch and {describe(b)} after "
                "the other; only integers, or blocks of one shape, may differ"
            )
        for region, value in zip(self._op.regions, (a, b), strict=True):
            with self._builder.within(region):
                region.ops[-1].operands.append(form.lower(value))
        self._op.results.append(ir.Value(form.type, self._region, name.lstrip(".")))
        positive = not form.type.shape and all(map(scalars.nonnegative, values))
        return form.wrap(self._op.results[-1], scalars.loops_of(self._condition, a, b), positive)

    def _refuse(self, message: str) -> NoReturn:
        notes = [(self._op.location, "this branch is decided only when the kernel runs")]
        error = BadValueError.at(ir.here(), message, notes=notes)
        raise NeedsUnrolling(self._condition.loops, error)


@dataclass
class _Carried:
    form: Form
    argument: ir.Value
    result: ir.Value
    loops: Loops


class Loop:
    """`for index in range(start, stop, step)`, with a positive step."""

    def __init__(
        self, key: Hashable, decisions: Decisions, start: Integer, stop: Integer, step: Integer
    ) -> None:
        self._builder = ir.builder()
        self._key = key
        self._decisions = decisions
        self._loops = scalars.loops_of(start, stop, step) | {key}
        span = scalars.linear(stop).plus(scalars.linear(start), -1)
        self._surely_runs = span.constant > 0 and not span.terms
        self._region = self._builder.region
        self._op = self._builder.effect(
            "scf.for", [scalars.int_value(x) for x in (start, stop, step)]
        )
        self._body = new_region(self._loops)
        self._op.regions = [self._body]
        self._body.arguments.append(ir.Value(ir.INT, self._body))
        self.index = Scalar(self._body.arguments[0], self._loops, scalars.nonnegative(start))
        self._carried: dict[str, _Carried] = {}
        self._initial: dict[str, Any] = {}
        self._final: dict[str, Any] | None = None

    def run(self, scope: Scope, assigned: set[str], body: Callable[[], None]) -> None:
        self._initial = {name: scope.variables.get(name, UNBOUND) for name in sorted(assigned)}
        entry = {name: self._defer(self._at_entry, name) for name in self._initial}
        scope.variables |= entry
        with self._builder.within(self._body):
            body()
        self._final = {name: scope.variables.get(name, UNBOUND) for name in self._initial}
        for name in list(self._carried):
            self._yield(name)
        for name, initial in self._initial.items():
            unchanged = self._final[name] is entry[name]
            scope.variables[name] = initial if unchanged else self._defer(self._at_exit, name)

    @staticmethod
    def _defer(make: Callable[[str], Any], name: str) -> Deferred:
        return Deferred(lambda: make(name))

    def _at_entry(self, name: str) -> Any:
        initial = resolve(self._initial[name])
        if initial is UNBOUND:
            self._refuse(f"{label(name)} is not assigned in the first iteration of a loop")
        carried = self._carry(name, initial)
        return carried.form.wrap(carried.argument, carried.loops)

    def _at_exit(self, name: str) -> Any:
        assert self._final is not None
        if name not in self._carried:
            initial, final = resolve(self._initial[name]), resolve(self._final[name])
            if _same(initial, final) or (self._surely_runs and self._is_constant(final)):
                return final
            if initial is UNBOUND and not self._surely_runs:
                self._refuse(f"{label(name)} is assigned only in a loop that may not run")
            self._carry(name, final if initial is UNBOUND else initial)
        carried = self._carried[name]
        return carried.form.wrap(carried.result, carried.loops)

    @staticmethod
    def _is_constant(value: Any) -> bool:
        return value is None or isinstance(value, int | float | str)

    def _carry(self, name: str, example: Any) -> _Carried:
        if name in self._carried:
            return self._carried[name]
        form = self._decisions.forms.get((self._key, name)) or Form.of(example)
        if form is None:
            self._refuse(f"{label(name)} is {describe(example)}, which a loop cannot carry")
        initial = resolve(self._initial[name])
        if initial is not UNBOUND and form.join(Form.of(initial)) != form:
            self._refuse(f"{label(name)} changes its kind or shape in this loop")
        with self._builder.within(self._region, before=self._op):
            self._op.operands.append(form.lower(initial))
        argument = ir.Value(form.type, self._body, name.lstrip("."))
        self._body.arguments.append(argument)
        self._op.results.append(ir.Value(form.type, self._region, argument.name))
        self._body.ops[-1].operands.append(argument)
        loops = self._loops | scalars.loops_of(initial)
        carried = self._carried[name] = _Carried(form, argument, self._op.results[-1], loops)
        if self._final is not None:
            self._yield(name)
        return carried

    def _yield(self, name: str) -> None:
        assert self._final is not None
        carried = self._carried[name]
        final = resolve(self._final[name])
        form = carried.form.join(Form.of(final))
        if form is None:
            self._refuse(
                f"{label(name)} is {describe(resolve(self._initial[name]))} before this loop and "
                f"{describe(final)} after an iteration"
            )
        if form != carried.form:
            self._decisions.forms[self._key, name] = form
            raise Retrace
        carried.loops |= scalars.loops_of(final)
        with self._builder.within(self._body):
            position = self._body.arguments.index(carried.argument) - 1
            self._body.ops[-1].operands[position] = form.lower(final)

    def _refuse(self, message: str) -> NoReturn:
        notes: list[Note] = [
            (self._op.location, "the loop's bounds are known only when the kernel runs")
        ]
        raise NeedsUnrolling(self._loops, BadValueError.at(ir.here(), message, notes=notes))
