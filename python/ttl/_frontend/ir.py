"""The IR as the front end builds it: a tree that stays open to change until it is compiled."""

from __future__ import annotations

import contextlib
from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any, Literal

from tilewright._errors import (
    BadValueError,
    Error,
    Location,
    MissingNameError,
    failure_location,
    user_location,
)
from tilewright._ir import Kind as Kind
from tilewright._runtime import DataType
from ttl._frontend import varying
from ttl._frontend.interfaces import Declarations, Interpreter, Placement

MOST_OPS = 50_000
INT_MIN, INT_MAX = -(2**31), 2**31 - 1


Tile = tuple[int, int]  # Its rows and columns.
FULL_TILE: Tile = (32, 32)


@dataclass(frozen=True)
class Type:
    kind: Kind
    shape: tuple[int, ...] = ()
    dtype: DataType = DataType.FLOAT32
    tile: Tile = FULL_TILE


INT = Type(Kind.INT)
BOOL = Type(Kind.BOOL)
TRANSFER = Type(Kind.TRANSFER)
WIDE = Type(Kind.WIDE)  # 64 bits; only the user's C++ makes such integers.
ARGUMENT = Type(Kind.ARGUMENT)


@dataclass(eq=False)
class Symbol:
    """A name at the module's level. It can be settled after ops have referred to it."""

    name: str = ""


# An attribute whose value is None is a flag: it is set by being present.
Attribute = bool | int | float | str | Symbol | Type | tuple[int | float | str | Symbol, ...] | None


def storable(text: str) -> str:
    """Escapes what a UTF-8 C string cannot hold: lone surrogates and NUL."""
    return text.encode(errors="backslashreplace").decode().replace("\0", "\\0")


@dataclass(eq=False)
class Value:
    type: Type
    region: Region
    name: str = ""


@dataclass(eq=False)
class Op:
    name: str
    location: Location | None
    operands: list[Value] = field(default_factory=list)
    results: list[Value] = field(default_factory=list)
    attributes: dict[str, Attribute] = field(default_factory=dict)
    regions: list[Region] = field(default_factory=list)
    #: The magnitudes of the numbers at hand that are likely to differ in another call.
    suspects: tuple[Any, ...] = ()
    #: The operand that it only repeats, as `i + 0` does. Such ops are kept while numbers vary.
    repeats: Value | None = None


@dataclass(eq=False)
class Region:
    parent: Region | None = None
    #: The loops that would have to be unrolled for this region to vanish.
    depends_on: frozenset[Hashable] = frozenset()
    arguments: list[Value] = field(default_factory=list)
    ops: list[Op] = field(default_factory=list)

    def outwards(self) -> Iterator[Region]:
        region: Region | None = self
        while region is not None:
            yield region
            region = region.parent


class Builder:
    """Appends to one kernel. Every region ends with its terminator from the start."""

    def __init__(
        self, role: str, location: Location, declared: Declarations, node: tuple[int | None, ...]
    ) -> None:
        self.role = role
        self.declared = declared
        self.node = node  # Those of its x, y and device that are constants in this trace.
        self.grid = declared.grid
        self.pipes = declared.pipes
        self._symbols = declared.symbols
        self.interpreter: Interpreter
        self.placement: Placement
        self.latest: Op
        #: By buffer and side, for the older releases that name no block.
        self.acquired: dict[Hashable, list[Any]] = {}
        #: The role that the pipe callback being traced has in a unified body.
        self.thread: str | None = None
        self.location = location
        self.body = Region(ops=[Op("func.return", location)])
        self.region = self.body
        self._before = self.body.ops[-1]
        self._count = 0
        self._atoms: dict[Hashable, int] = {}
        #: Whose code is running, if it is not being interpreted.
        self.native: Literal["library", "user"] | None = None
        #: An exception that must end this trace, even if native code has caught it.
        self.interruption: BaseException | None = None
        self.varying = varying.current.get()
        self.catchers = 0  # How many of the user's exception handlers enclose this point.

    @contextlib.contextmanager
    def running_native(self, users_code: bool) -> Iterator[None]:
        saved, self.native = self.native, "user" if users_code else "library"
        try:
            yield
        except Exception as failure:
            if users_code and not isinstance(failure, Error):
                self.location = failure_location(failure) or self.location
            raise
        finally:
            self.native = saved
            self.raise_interruption()

    def raise_interruption(self) -> None:
        if self.interruption is not None:
            raise self.interruption

    @contextlib.contextmanager
    def catching(self, catches: bool) -> Iterator[None]:
        self.catchers += catches
        try:
            yield
        finally:
            self.catchers -= catches

    def here(self) -> Location:
        return (self.native == "user" and user_location()) or self.location

    def new_region(self, depends_on: frozenset[Hashable]) -> Region:
        return Region(self.region, depends_on, ops=[Op("scf.yield", self.location)])

    @contextlib.contextmanager
    def within(self, region: Region, before: Op | None = None) -> Iterator[None]:
        saved = self.region, self._before
        self.region, self._before = region, before or region.ops[-1]
        try:
            yield
        finally:
            self.region, self._before = saved

    def require_visible(self, value: Value) -> Value:
        if value.region is not self.region and value.region not in self.region.outwards():
            what = f"'{value.name}'" if value.name else "a value"
            raise error(f"{what} is used outside the kernel, loop or branch that made it")
        return value

    def _grow(self, count: int) -> None:
        self._count += count
        if self._count > MOST_OPS:
            raise too_large(f"the kernel grows past {MOST_OPS} operations")

    def take(self, other: Builder) -> None:
        """Appends the whole of another trace."""
        self._grow(other._count)
        self.region.ops[-1:-1] = other.body.ops[:-1]

    def add(self, op: Op) -> Op:
        self._grow(1)
        for operand in op.operands:
            self.require_visible(operand)
        op.suspects = self.varying.suspects() if self.varying else ()
        self.region.ops.insert(self._position(), op)
        self.latest = op
        return op

    def effect(self, name: str, operands: Sequence[Value] = (), /, **attributes: Attribute) -> Op:
        return self.add(Op(name, self.here(), list(operands), attributes=attributes))

    def value(
        self, name: str, result: Type, operands: Sequence[Value] = (), /, **attributes: Attribute
    ) -> Value:
        op = self.effect(name, operands, **attributes)
        op.results.append(Value(result, self.region))
        return op.results[0]

    def transfer(
        self, name: str, operands: Sequence[Value], /, *results: Type, **attributes: Attribute
    ) -> list[Value]:
        """Work for a data-movement kernel, which in a unified body may be the second one."""
        op = self.effect(name, operands, **attributes)
        if self.thread and self.role == "unified":
            op.attributes["ttl.role"] = self.thread
        self.placement.used.add(self.thread or "reader")
        op.results += [Value(result, self.region) for result in results]
        return op.results

    @contextlib.contextmanager
    def on_thread(self, role: str) -> Iterator[None]:
        saved, self.thread = self.thread, role
        try:
            yield
        finally:
            self.thread = saved

    def previous(self) -> Op | None:
        """The op of the current region after which the next one goes."""
        position = self._position()
        return self.region.ops[position - 1] if position else None

    def _position(self) -> int:
        ops = self.region.ops
        return len(ops) - 1 if self._before is ops[-1] else ops.index(self._before)

    def statement_of(self, op: Op, outer: Region) -> Op:
        """The op of `outer` that is, or holds, the one just added."""
        inner = next((region for region in self.region.outwards() if region.parent is outer), None)
        return next(x for x in reversed(outer.ops) if inner in x.regions) if inner else op

    def require_declared(self, symbol: Symbol, what: str) -> None:
        if symbol not in self._symbols:
            raise error(f"this {what} belongs to another operation, or to another call of this one")

    def atom(self, key: Hashable) -> int:
        """A small number that is the same for equal keys."""
        return self._atoms.setdefault(key, len(self._atoms))


def flags(**settings: bool) -> Mapping[str, Attribute]:
    """The attributes for those flags that are set."""
    return {name: None for name, is_set in settings.items() if is_set}


_current: ContextVar[Builder | None] = ContextVar("builder", default=None)


@contextlib.contextmanager
def building(builder: Builder) -> Iterator[None]:
    token = _current.set(builder)
    try:
        yield
    finally:
        _current.reset(token)


def in_kernel() -> bool:
    return _current.get() is not None


def builder(what: str = "this", role: str | None = None) -> Builder:
    """The kernel being built. `what` names the feature in the error if there is none."""
    current = _current.get()
    if current is None:
        raise error(f"{what} can be used only inside a kernel")
    if role is not None and current.role not in (role, "unified"):
        raise error(
            f"{what} belongs in a @ttl.{role}() kernel, and this is a @ttl.{current.role}() kernel"
        )
    return current


def here() -> Location | None:
    current = _current.get()
    return current.here() if current else user_location()


def error(message: str, hint: str = "", kind: type[Error] = BadValueError) -> Error:
    made, current = kind.at(here(), message, hint), _current.get()
    if current and current.native and kind is not MissingNameError:
        current.interruption = made
    return made


class TooLargeError(BadValueError):
    """Unrolling has passed a limit."""


def too_large(message: str) -> Error:
    hint = (
        "a loop is unrolled if it is not over range(), or if its body needs constants; a kernel is "
        "repeated for each node if it needs the node's coordinates as constants"
    )
    return error(message, hint, TooLargeError)


def structure_of(root: Op) -> Hashable:
    """Equal for ops that compile alike, once their symbols have names."""
    numbers: dict[Value, int] = {}

    def define(values: list[Value]) -> Hashable:
        return tuple((numbers.setdefault(x, len(numbers)), x.type, x.name) for x in values)

    def visit(op: Op) -> Hashable:
        regions = tuple(
            (define(region.arguments), *map(visit, region.ops)) for region in op.regions
        )
        operands = tuple(numbers[value] for value in op.operands)
        return op.name, op.location, operands, repr(op.attributes), regions, define(op.results)

    return visit(root)


def symbols_in(op: Op) -> Iterator[Symbol]:
    for attribute in op.attributes.values():
        parts = attribute if isinstance(attribute, tuple) else [attribute]
        yield from (part for part in parts if isinstance(part, Symbol))
    for region in op.regions:
        for inner in region.ops:
            yield from symbols_in(inner)
