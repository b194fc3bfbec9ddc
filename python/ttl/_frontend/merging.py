"""Makes one value of those that the runs of an operation's body have made, one for each node.

What is alike on all nodes stays as it is. Integers that differ become arithmetic on the node's
coordinates, or a table, within whatever closures, containers and objects hold them. Any other
difference needs the coordinates as constants, so a kernel that meets it is traced for each node.
"""

from __future__ import annotations

import copy
import functools
from collections.abc import Callable, Sequence
from types import CellType, FunctionType, SimpleNamespace
from typing import Any

from ttl._frontend import ir, provenance, scalars, tables
from ttl._frontend.placeholders import PerNode, constant_node, evaluated, known_node
from ttl._frontend.scope import UNBOUND, cells_of, contents_of
from ttl._frontend.semaphores import MulticastRemoteSemaphore
from ttl._frontend.stand_ins import RuntimeRange
from ttl._frontend.tables import Node

_LARGEST = 2**24  # The arithmetic that stands for a table must not overflow on any grid.


class UnlikeError(Exception):
    pass


def _require(condition: object) -> None:
    if not condition:
        raise UnlikeError


def _is_record(value: object) -> bool:
    """Whether its attributes are all that it has."""
    bases = type(value).__mro__[:-1]
    plain = all(provenance.is_users_class(x) and "__slots__" not in vars(x) for x in bases)
    return type(value) is SimpleNamespace or (bool(bases) and plain)


class Merger:
    def __init__(self, nodes: Sequence[Node]) -> None:
        self._nodes = nodes
        #: By the identities of the values: those, to keep them alive, and their merger.
        self._done: dict[tuple[int, ...], tuple[Sequence[Any], Any]] = {}

    def merged(self, values: Sequence[Any], name: str = "of_node") -> Any:
        """The first of the values itself, if they are alike."""
        if all(value is values[0] for value in values):
            return values[0]
        key = tuple(map(id, values))
        if key not in self._done:
            # Until they are merged, whatever in them refers back to them gets this.
            self._done[key] = values, PerNode(lambda: evaluated(self._done[key][1]), object)
            self._done[key] = values, self._merge(values, name)
        return self._done[key][1]

    def _merge(self, values: Sequence[Any], name: str) -> Any:
        by_node = dict(zip(self._nodes, values, strict=True))

        def own() -> Any:
            if general and not known_node():
                return general()
            if by_node[node := constant_node()] is UNBOUND:
                raise NameError(f"the operation's body has not assigned '{name}' on node {node}")
            return by_node[node]

        general: Callable[[], Any] | None
        try:
            _require(all(type(value) is type(values[0]) for value in values))
            general = self._general(values, name)
        except UnlikeError:
            general = None
        else:
            if general is None:
                return values[0]
        return PerNode(own, type(values[0]) if type(values[0]) in (int, bool) else object)

    def _each(self, rows: Sequence[Sequence[Any]], name: str) -> list[Any] | None:
        """The mergers of the columns; None if the rows are alike."""
        _require(all(len(row) == len(rows[0]) for row in rows))
        parts = [self.merged(column, name) for column in zip(*rows, strict=True)]
        return None if all(a is b for a, b in zip(parts, rows[0], strict=True)) else parts

    def _entries(self, tables: Sequence[dict[Any, Any]]) -> dict[Any, Any] | None:
        keys = list(tables[0])
        _require(self._each([list(each) for each in tables], "") is None)
        columns = zip(keys, *(each.values() for each in tables), strict=True)
        entries = {key: self.merged(column, str(key)) for key, *column in columns}
        return None if all(entries[key] is tables[0][key] for key in keys) else entries

    def _general(self, values: Sequence[Any], name: str) -> Callable[[], Any] | None:
        """What gives a kernel its node's value, whichever node that is; None if they are alike."""
        first = values[0]
        if type(first) in (range, slice):
            parts = self._each([(x.start, x.stop, x.step) for x in values], name)
            _require(not parts or type(first) is slice or type(parts[2]) is int)
            make = RuntimeRange if type(first) is range else slice
            return parts and (lambda: make(*map(evaluated, parts)))  # type: ignore[return-value]
        if provenance.is_atom(first):
            if all(repr(value) == repr(first) for value in values):
                return None
            _require(type(first) in (int, bool) and all(abs(x) < _LARGEST for x in values))
            return functools.partial(self._number, name, values)
        whole = self._container(values, name)
        return None if whole is first else lambda: evaluated(whole)

    def _number(self, name: str, values: Sequence[int]) -> Any:
        by_node = dict(zip(self._nodes, values, strict=True))
        if type(values[0]) is bool:
            return tables.among(name, [node for node, holds in by_node.items() if holds])
        number = tables.by_node(name, by_node)
        if isinstance(number, scalars.Scalar) and min(values) >= 0:
            return number.knowing(nonnegative=True)
        return number

    def _container(self, values: Sequence[Any], name: str) -> Any:
        first = values[0]
        _require(not isinstance(first, ir.Symbol))  # Two may look alike, and are still two.
        if type(first) is list or (isinstance(first, tuple) and not hasattr(first, "__dict__")):
            parts = self._each(values, name)
            if parts is None or type(first) is list:
                return parts or first
            return tuple.__new__(type(values[0]), parts)
        if type(first) is dict:
            return self._entries(values) or first
        if type(first) is FunctionType:
            return self.function(values)
        if type(first) in (set, frozenset):
            _require(all(map(provenance.is_atom, first)) and all(x == first for x in values))
            return first
        is_plain = _is_record(first) or isinstance(first, MulticastRemoteSemaphore)
        _require(is_plain or (provenance.is_own(first) and hasattr(first, "__dict__")))
        attributes = self._entries([vars(value) for value in values])
        if attributes is None:
            _require(is_plain or _is_python(type(first)) or all(x == first for x in values))
            return first
        _require(is_plain and not hasattr(first, "__copy__"))
        twin = copy.copy(first)
        vars(twin).update(attributes)
        return twin

    def function(self, functions: Sequence[FunctionType]) -> FunctionType:
        """Raises `UnlikeError` unless all have been made by one definition."""
        first = functions[0]
        _require(all(x.__code__ is first.__code__ for x in functions))
        _require(all(x.__globals__ is first.__globals__ for x in functions))
        _require(self._entries([vars(x) for x in functions]) is None)
        cells = [cells_of(x) for x in functions]
        closure = tuple(self._cell([each[name] for each in cells], name) for name in cells[0])
        defaults = self._each([x.__defaults__ or () for x in functions], "default")
        keywords = self._entries([x.__kwdefaults__ or {} for x in functions])
        same_cells = all(a is b for a, b in zip(closure, cells[0].values(), strict=True))
        if same_cells and not (defaults or keywords):
            return first
        twin = FunctionType(first.__code__, first.__globals__, first.__name__, None, closure)
        twin.__defaults__ = tuple(defaults) if defaults else first.__defaults__
        twin.__kwdefaults__ = keywords or first.__kwdefaults__
        return twin

    def _cell(self, cells: Sequence[CellType], name: str) -> CellType:
        """Functions that share a variable still do."""
        key = tuple(map(id, cells))
        if key not in self._done:
            contents = [contents_of(cell) for cell in cells]
            merged = self.merged(contents, name)
            self._done.setdefault(
                key, (cells, cells[0] if merged is contents[0] else CellType(merged))
            )
        cell: CellType = self._done[key][1]
        return cell


def _is_python(kind: type) -> bool:
    """Whether no part of an instance is kept by C++."""
    return provenance.lookup(kind, "__new__") is vars(object)["__new__"]
