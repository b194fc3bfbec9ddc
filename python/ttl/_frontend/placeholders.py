"""What an operation's body computes from `ttl.node()`, and leaves for its kernels to evaluate."""

from __future__ import annotations

import operator
from collections.abc import Callable, Hashable
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any, NoReturn, TypeVar

from ttl._frontend import ir, tables
from ttl._frontend.interfaces import Declarations
from ttl._frontend.scalars import NeedsUnrolling
from ttl._frontend.tables import Node

T = TypeVar("T")

COORDINATES: frozenset[Hashable] = frozenset(tables.AXES[:2])


@dataclass
class Run:
    """One run of an operation's body: for one node, or else for all at once."""

    declared: Declarations
    node: Node | None = None
    asks_for_node: bool = False
    needs_node: bool = False  # The body may have caught the error that says so.


current_run: ContextVar[Run | None] = ContextVar("run", default=None)


def this_node() -> tuple[Any, Any]:
    """`ttl.node()`, outside kernels."""
    run = current_run.get()
    if run and run.node:
        return run.node
    if run:
        run.asks_for_node = True
    return PerNode(lambda: tables.coordinate(0)), PerNode(lambda: tables.coordinate(1))


def known_node() -> Node | None:
    """In a kernel: the node for which it is being traced, if it is for just one."""
    x, y, *_ = ir.builder().node
    return None if x is None or y is None else (x, y)


def constant_node() -> Node:
    if node := known_node():
        return node
    raise NeedsUnrolling(COORDINATES, ir.error("the node is needed as a constant here"))


def shared(what: Hashable, made: T) -> T:
    """What the first trace or run of the body has made here, which all nodes must agree on."""
    run = current_run.get()
    declared = ir.builder().declared if ir.in_kernel() else run and run.declared
    return declared.first_made(what, lambda: made) if declared else made


class PerNode:
    """A deferred expression, which each kernel that reads it evaluates for its own node."""

    def __init__(self, evaluate: Callable[[], Any], kind: type = int) -> None:
        self.evaluate = evaluate
        self._kind = kind

    def _refuse(self, *_: object) -> NoReturn:
        error = ir.error(
            "this depends on ttl.node(), and is needed where there is no node",
            "keep it in a variable of the operation's body, and use it there or in a kernel",
        )
        if ir.in_kernel():
            raise NeedsUnrolling(COORDINATES, error)
        if run := current_run.get():
            run.needs_node = True
        raise error

    __bool__ = __index__ = __float__ = __hash__ = __repr__ = __format__ = _refuse
    __array_ufunc__ = None

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        """Makes `isinstance` see an int or a bool."""
        return self._kind


def _parts_of(value: Any) -> tuple[Any, ...]:
    if type(value) is slice:
        return value.start, value.stop, value.step
    return value if type(value) is tuple else ()


def _is_deferred(value: Any) -> bool:
    return type(value) is PerNode or (
        type(value) is slice and any(type(part) is PerNode for part in _parts_of(value))
    )


def evaluated(value: Any) -> Any:
    if type(value) is PerNode:
        return value.evaluate()
    if not any(map(_is_deferred, _parts_of(value))):
        return value
    parts = tuple(map(evaluated, _parts_of(value)))
    return slice(*parts) if type(value) is slice else parts


def _deferring(
    apply: Callable[..., Any], reflected: bool = False, kind: type = int
) -> Callable[..., PerNode]:
    def method(*operands: Any) -> PerNode:
        if not all(isinstance(operand, int) for operand in operands):
            operands[0]._refuse()
        return PerNode(
            lambda: apply(*map(evaluated, operands[::-1] if reflected else operands)), kind
        )

    return method


for _name in ("add", "sub", "mul", "floordiv", "mod", "and", "or", "xor", "lshift", "rshift"):
    setattr(PerNode, f"__{_name}__", _deferring(getattr(operator, f"__{_name}__")))
    setattr(PerNode, f"__r{_name}__", _deferring(getattr(operator, f"__{_name}__"), reflected=True))
for _name in ("neg", "lt", "le", "gt", "ge", "eq", "ne"):
    _kind = int if _name == "neg" else bool
    setattr(PerNode, f"__{_name}__", _deferring(getattr(operator, _name), kind=_kind))
