"""Guesses which of a trace's constants come from arguments that change between calls.

A trace always has plain numbers. This only notes, for each op, the values that the statement has
computed from those arguments, so that `ttl._lifting` can foresee which constants will differ in
later calls. A wrong guess costs a compilation or a few cycles, and never changes a result.
"""

from __future__ import annotations

import ast
import contextlib
import numbers
from collections.abc import Collection, Iterator
from contextvars import ContextVar
from typing import Any

from ttl._frontend import provenance

#: Among the suspects, while a function of the language has one of them and may compute with it.
DERIVED = "derived"
#: Among them while such a variable is read, whose value may be a table with an entry for each node.
ALL = "all"


def _names_in(node: ast.AST, context: type[ast.expr_context]) -> set[str]:
    return {x.id for x in ast.walk(node) if isinstance(x, ast.Name) and type(x.ctx) is context}


def _assignments(function: ast.AST) -> Iterator[tuple[ast.expr, ast.expr]]:
    for node in ast.walk(function):
        match node:
            case ast.Assign(targets=[ast.Tuple(elts=targets)], value=ast.Tuple(elts=values)):
                yield from zip(targets, values, strict=False)
            case ast.Assign():
                yield from ((target, node.value) for target in node.targets)
            case ast.AugAssign() | ast.AnnAssign() | ast.NamedExpr() if node.value:
                yield node.target, node.value
            case ast.For() | ast.comprehension():
                yield node.target, node.iter


def derived_names(function: ast.AST, arguments: Collection[str]) -> set[str]:
    """The arguments, and the variables that are computed from them, in inner functions too."""
    flows = [
        (_names_in(target, ast.Store), _names_in(value, ast.Load))
        for target, value in _assignments(function)
    ]
    names = set(arguments)
    while more := {x for targets, read in flows if read & names for x in targets} - names:
        names |= more
    return names


def _magnitudes(value: Any) -> list[Any]:
    items: Any = value if isinstance(value, tuple | list) else [value]
    return [abs(x) for x in items if issubclass(type(x), numbers.Real)]


class Varying:
    def __init__(self, names: Collection[str]) -> None:
        self._names = names
        #: For each such expression of the statement, and of those that have called its function:
        #: the numbers in its value, without their signs.
        self.noted: list[list[Any]] = []
        self._marks: list[str] = []

    def before(self, node: ast.expr) -> None:
        self._marks = [ALL] * (isinstance(node, ast.Name) and node.id in self._names)

    def note(self, node: ast.expr, value: Any, since: int) -> None:
        """After an expression, whose parts have added to `noted` from `since` on."""
        self._marks = []
        is_number = issubclass(type(value), numbers.Real)
        if isinstance(node, ast.Name) and not provenance.is_own(value):
            was_passed = is_number and any(abs(value) in each for each in self.noted)
            if node.id in self._names or was_passed:
                self.noted.append(_magnitudes(value))
        elif is_number and len(self.noted) > since:
            self.noted[since:] = [_magnitudes(value)]

    def note_call(self, arguments: list[Any]) -> None:
        self._marks = [DERIVED] * bool({*self._numbers()} & {*_magnitudes(arguments)})

    def _numbers(self) -> tuple[Any, ...]:
        return tuple(number for each in self.noted for number in each)

    def suspects(self) -> tuple[Any, ...]:
        return (*self._numbers(), *self._marks)


current: ContextVar[Varying | None] = ContextVar("varying", default=None)


@contextlib.contextmanager
def following(names: Collection[str]) -> Iterator[None]:
    token = current.set(Varying(names) if names else None)
    try:
        yield
    finally:
        current.reset(token)
