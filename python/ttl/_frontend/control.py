"""Branches and loops whose course is known only when the kernel runs.

Their bodies are traced once. A variable that they assign becomes a `Deferred`, which adds a result
to the branch, or a carried value to the loop, when it is first read. Integers, truth values and
blocks can be carried; anything else asks for the loop to be unrolled.
"""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, field
from typing import Any, NoReturn

from tilewright._errors import BadTypeError, BadValueError, Error, Location, MissingNameError
from ttl._frontend import blocks, floats, formats, ir, scalars
from ttl._frontend.blocks import Block, Expression
from ttl._frontend.floats import Element
from ttl._frontend.scalars import Integer, Interruption, Loops, NeedsUnrolling, Scalar, Span
from ttl._frontend.scope import UNBOUND, Deferred, Outer, Scope, resolve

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


class Retrace(Interruption):
    """`Decisions` has changed, and the kernel must be traced again."""


@dataclass(frozen=True)
class Form:
    """The representation of a value that a loop carries or a branch yields."""

    type: ir.Type
    untyped: bool = False
    element: bool = False
    exact: bool = True  # See `Scalar.exact`.

    @staticmethod
    def of(value: Any) -> Form | None:
        if isinstance(value, Block):
            return Form(blocks.block_type(value.shape, value.dtype, value.tile), value.untyped)
        if isinstance(value, Element):
            return Form(ir.INT, element=True)
        if scalars.is_ordinary(value):
            kind = ir.BOOL if scalars.is_boolean(value) else scalars.type_of(value)
            return Form(kind, exact=scalars.is_exact(value))
        return None

    def holding(self, value: Any) -> Form | None:
        """The form that holds values of this one, and `value` too."""
        if self.element and isinstance(value, int | float):
            return self
        other = Form.of(value)
        if other is None or self.type.shape != other.type.shape:
            return None
        if self.type.tile != other.type.tile:
            # Only a constant that names no tile can take another.
            free, fixed = (self, other) if self.type.tile == ir.FULL_TILE else (other, self)
            return fixed if free.untyped and free.type.tile == ir.FULL_TILE else None
        if self == other or other.untyped:
            return self
        if self.untyped or other.element:
            return other
        if self.element or not self.type.shape:
            return None if self.element else self._with_integer(other)
        return Form(
            blocks.block_type(
                self.type.shape,
                formats.combined([self.type.dtype, other.type.dtype]),
                self.type.tile,
            )
        )

    def _with_integer(self, other: Form) -> Form | None:
        types = {self.type, other.type}
        if types == {ir.BOOL}:
            return Form(ir.BOOL, exact=False)
        if any(form.type == ir.BOOL and not form.exact for form in (self, other)):
            return None
        exact = self.exact and other.exact and ir.BOOL not in types
        return Form(ir.WIDE if ir.WIDE in types else ir.INT, exact=exact)

    @staticmethod
    def of_both(a: Any, b: Any) -> Form | None:
        first, second = (b, a) if isinstance(b, Element) else (a, b)
        form = Form.of(first)
        return form and form.holding(second)

    def lower(self, value: Any) -> ir.Value:
        """Emits `value` in this form. `UNBOUND` becomes a dummy that is never read."""
        if self.element and value is not UNBOUND:
            value = floats.bits_of(value)
        if self.type == ir.BOOL:
            return scalars.bool_value(False if value is UNBOUND else value)
        if self.type in (ir.INT, ir.WIDE):
            return scalars.int_value(0 if value is UNBOUND else value, self.type)
        builder = ir.builder("a block that outlives a loop or a branch", "compute")
        if value is UNBOUND:
            return builder.value("ttl.fill", self.type, value=0.0)
        result: ir.Value = builder.require_visible(
            blocks.adopted(value, self.type.dtype, self.type.tile).carried()
        )
        return (
            result
            if result.type == self.type
            else builder.value("ttl.convert", self.type, [result])
        )

    def wrap(self, value: ir.Value, loops: Loops, *among: Any, nonnegative: bool = False) -> Any:
        """The Python object for an IR value, which the compiler may fold to one of `among`."""
        if self.type.shape:
            return Expression(value, self.untyped, loops)
        if self.element:
            return Element(Scalar(value, loops))
        span: Span = scalars.span_of(0, 1, *filter(scalars.is_integer, among))
        return Scalar(value, loops, nonnegative, span=span, exact=self.exact)


class Mergeable:
    """An object that can stand for either of two, after a branch."""

    absent: Any = False  # Whether it stands for None, which one arm may have left.

    def merged(self, other: Any, merge: Callable[[Any, Any], Any]) -> Any:
        """The object that stands for both, or NotImplemented. `merge` merges their parts."""
        raise NotImplementedError


@dataclass
class Decisions:
    """What earlier traces of a kernel have learnt."""

    unrolled: set[Hashable] = field(default_factory=set)
    forms: dict[Hashable, Form] = field(default_factory=dict)
    cause: Error | None = None  # An error that unrolling was to show unreachable.


def label(name: str) -> str:
    """A variable's name for a message. The interpreter's own variables begin with a dot."""
    return "the result" if name.startswith(".") else f"'{name}'"


def describe(value: Any) -> str:
    return "an integer" if scalars.is_integer(value) else blocks.describe(value)


def enclosing_loops() -> Loops:
    return frozenset().union(*(region.depends_on for region in ir.builder().region.outwards()))


def new_region(depends_on: Loops) -> ir.Region:
    region = ir.builder().new_region(depends_on)
    if sum(1 for _ in region.outwards()) > MOST_NESTING:
        error = ir.error(f"loops and branches are nested more than {MOST_NESTING} deep")
        raise NeedsUnrolling(enclosing_loops(), error)
    return region


def is_catchable(failure: BaseException) -> bool:
    """Whether it is Python's own exception, and not the front end's refusal or decision."""
    if isinstance(failure, Error | RecursionError):
        return isinstance(failure, MissingNameError)
    return isinstance(failure, Exception | GeneratorExit)


def as_diagnostic(failure: Exception, location: Location) -> Error:
    if isinstance(failure, Error):
        return failure
    if isinstance(failure, RecursionError):
        return BadValueError.at(location, "the kernel is nested too deeply")
    kind = BadTypeError if isinstance(failure, TypeError) else BadValueError
    return kind.at(location, f"{type(failure).__name__}: {failure}")


@contextlib.contextmanager
def _tracing(region: ir.Region) -> Iterator[None]:
    """An exception counts only if the kernel ever enters the region, which unrolling will show."""
    builder = ir.builder()
    try:
        with builder.within(region):
            yield
    except Exception as failure:
        builder.raise_interruption()
        if not is_catchable(failure) and not isinstance(failure, RecursionError):
            raise
        error = as_diagnostic(failure, builder.location)
        raise NeedsUnrolling(region.depends_on, error, is_failure=not builder.catchers) from None


def _same(a: Any, b: Any) -> bool:
    simple = type(a) is type(b) and isinstance(a, int | float | str)
    return a is b or (simple and repr(a) == repr(b))


class Branch:
    def __init__(self, condition: Scalar, depends_on: Loops = frozenset()) -> None:
        self._builder = ir.builder()
        self._condition = condition
        self._region = self._builder.region
        self._op = self._builder.effect("scf.if", [scalars.bool_value(condition)])
        self._op.regions = [new_region(condition.loops | depends_on) for _ in range(2)]

    def run(self, scope: Scope, then: Callable[[], Any], otherwise: Callable[[], Any]) -> list[Any]:
        """Traces both arms, merges the scope's variables, and returns what each arm returned."""
        before = scope.variables
        results, outcomes = [], []
        for region, arm in zip(self._op.regions, (then, otherwise), strict=True):
            scope.variables = dict(before)
            with _tracing(region):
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
            either = tuple(self.merge(name, x, y) for x, y in zip(*filled, strict=True))
            self._builder.interpreter.merged[id(either)] = either, self._condition
            return either

        if isinstance(values[0], Mergeable):
            merged = values[0].merged(values[-1], lambda x, y: self.merge(name, x, y))
            if merged is not NotImplemented:
                return merged

        if any(getattr(value, "reserved", False) for value in values):
            self._refuse(f"{label(name)} is a reserved block, which a branch cannot choose")
        form = Form.of_both(values[0], values[-1])
        if form is None:
            self._refuse(
                f"{label(name)} is {describe(a)} after one arm of a branch and {describe(b)} after "
                "the other; only integers, or blocks of one shape, may differ"
            )
        for region, value in zip(self._op.regions, (a, b), strict=True):
            with self._builder.within(region):
                region.ops[-1].operands.append(form.lower(value))
        self._op.results.append(ir.Value(form.type, self._region, name.lstrip(".")))
        positive = all(scalars.is_integer(value) and scalars.nonnegative(value) for value in values)
        loops = self._op.regions[0].depends_on | scalars.loops_of(a, b)
        return form.wrap(self._op.results[-1], loops, a, b, nonnegative=positive)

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
        self.index = Scalar(
            self._body.arguments[0],
            self._loops,
            scalars.nonnegative(start),
            span=scalars.span_of(0, 1, start, scalars.span_of(stop)[1] - 1),
        )
        self._carried: dict[str, _Carried] = {}
        self._initial: dict[str, Any] = {}
        self._assumed: dict[str, Any] = {}
        self._final: dict[str, Any] | None = None

    def run(self, scope: Scope, assigned: set[str], body: Callable[[], None]) -> None:
        self._initial = {name: scope.variables.get(name, UNBOUND) for name in sorted(assigned)}
        entry = {name: self._defer(self._at_entry, name) for name in self._initial}
        scope.variables |= entry
        with _tracing(self._body):
            body()
        self._final = {name: scope.variables.get(name, UNBOUND) for name in self._initial}
        for name in list(self._carried):
            self._yield(name)
        for name in list(self._assumed):
            self._confirm(name)
        for name, initial in self._initial.items():
            unchanged = self._final[name] is entry[name] or name in self._assumed
            scope.variables[name] = initial if unchanged else self._defer(self._at_exit, name)

    @staticmethod
    def _defer(make: Callable[[str], Any], name: str) -> Deferred:
        return Deferred(lambda: make(name))

    def _at_entry(self, name: str) -> Any:
        initial = resolve(self._initial[name])
        if initial is UNBOUND:
            self._refuse(f"{label(name)} is not assigned in the first iteration of a loop")
        # Handles and other objects are taken to stay what they are, as `blk` does in `blk += x`.
        is_value = scalars.is_ordinary(initial) or isinstance(initial, Expression | Element)
        if not is_value and self._key_of(name, initial) not in self._decisions.forms:
            is_new = name not in self._assumed  # Its final value may depend on this one.
            self._assumed[name] = initial
            if is_new and self._final is not None:
                self._confirm(name)
            return initial
        carried = self._carry(name, initial)
        value = carried.form.wrap(carried.argument, carried.loops, initial)
        if isinstance(initial, Block):
            value.stands_for = initial.stands_for
        return value

    def _key_of(self, name: str, value: Any) -> Hashable:
        """Copies of a loop in an unrolled one may carry blocks of different shapes."""
        return self._key, name, value.shape if isinstance(value, Block) else ()

    def _confirm(self, name: str) -> None:
        assert self._final is not None
        initial, final = self._assumed[name], resolve(self._final[name])
        if _same(initial, final):
            return
        form = Form.of_both(initial, final)
        if form is None or getattr(initial, "reserved", False):
            self._refuse(f"{label(name)} is {describe(initial)}, which a loop cannot change")
        self._decisions.forms[self._key_of(name, initial)] = form
        raise Retrace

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
        ends = (resolve(values[name]) for values in (self._initial, self._final))
        return carried.form.wrap(carried.result, carried.loops, *ends)

    @staticmethod
    def _is_constant(value: Any) -> bool:
        return value is None or isinstance(value, int | float | str)

    def _carry(self, name: str, example: Any) -> _Carried:
        if name in self._carried:
            return self._carried[name]
        learnt = self._decisions.forms.get(self._key_of(name, example))
        form = learnt.holding(example) if learnt else Form.of(example)
        if form is None:
            self._refuse(f"{label(name)} is {describe(example)}, which a loop cannot carry")
        initial = resolve(self._initial[name])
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
        form = carried.form.holding(final)
        if form is None:
            self._refuse(
                f"{label(name)} is {describe(resolve(self._initial[name]))} before this loop and "
                f"{describe(final)} after an iteration"
            )
        if form != carried.form:
            self._decisions.forms[self._key_of(name, final)] = form
            raise Retrace
        carried.loops |= scalars.loops_of(final)
        with self._builder.within(self._body):
            position = self._body.arguments.index(carried.argument) - 1
            self._body.ops[-1].operands[position] = form.lower(final)

    def _refuse(self, message: str) -> NoReturn:
        reason = "this loop cannot be unrolled: its course is known only when the kernel runs"
        notes = [(self._op.location, reason)]
        raise NeedsUnrolling(self._loops, BadValueError.at(ir.here(), message, notes=notes))


def _no_variables() -> Scope:
    return Scope(set(), None, Outer())


def when(condition: Scalar | bool, body: Callable[[], object], depends_on: Loops) -> None:
    """A branch for code that assigns no variable of the kernel."""
    if isinstance(condition, Scalar):
        Branch(condition, depends_on).run(_no_variables(), body, lambda: None)
    elif condition:
        body()


def repeat(
    start: Integer, stop: Integer, body: Callable[[Integer], None], key: Hashable = None
) -> None:
    """A loop for code that assigns no variable of the kernel."""
    if scalars.linear(stop).plus(scalars.linear(start), -1) == scalars.Linear(constant=1):
        body(start)
        return
    loop = Loop(key, Decisions(), start, stop, 1)
    loop.run(_no_variables(), set(), lambda: body(loop.index))


def search(attempt: Callable[[], tuple[Any, Integer]]) -> Integer:
    """Repeats `attempt` until it succeeds, and gives what it then found, which is not negative."""
    scope = _no_variables()
    scope.variables["found"] = -1

    def body() -> None:
        previous = resolve(scope.variables["found"])
        succeeded, found = attempt()
        result = scalars.select(previous >= 0, previous, scalars.select(succeeded, found, -1))
        scope.variables["found"] = result
        ir.builder().effect("ttl.exit_if", [scalars.bool_value(result >= 0)])

    Loop(None, Decisions(), 0, ir.INT_MAX, 1).run(scope, {"found"}, body)
    result: Integer = resolve(scope.variables["found"])
    return result
