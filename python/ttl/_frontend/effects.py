"""Keeps changes to Python objects out of code that is traced once but may run any number of times.

`items.append(x)` in a loop's body would happen once, whatever the loop does. So an object may be
changed only at the level of loops and branches at which it was made. Anywhere deeper, the loops in
between are unrolled.
"""

from __future__ import annotations

import copy
from collections.abc import Iterator
from typing import Any, TypeVar

from ttl._frontend import ir
from ttl._frontend.scalars import NeedsUnrolling

T = TypeVar("T")

_CONTAINERS = (list, dict, set)
_MUTATORS = frozenset(
    [
        "append",
        "extend",
        "insert",
        "pop",
        "remove",
        "clear",
        "sort",
        "reverse",
        "add",
        "discard",
        "update",
        "setdefault",
        "popitem",
        "appendleft",
        "popleft",
        "__setitem__",
        "__delitem__",
        "__next__",
    ]
)


def require_level(home: ir.Region, what: str) -> None:
    """Raises unless the current region is `home`."""
    between = []
    for region in ir.builder().region.outwards():
        if region is home:
            break
        between.append(region)
    if between:
        raise NeedsUnrolling(
            frozenset().union(*(region.depends_on for region in between)),
            ir.error(
                f"{what} is changed in a loop or a branch that is decided only at run time",
                "use a variable of this function, which such loops and branches can assign",
            ),
        )


class Effects:
    def __init__(self) -> None:
        self._homes: dict[int, tuple[object, ir.Region]] = {}
        self._originals: dict[int, tuple[Any, Any]] = {}

    def created(self, value: T) -> T:
        if isinstance(value, (*_CONTAINERS, Iterator)):
            self.note_new(value)
        return value

    def note_new(self, value: object) -> None:
        self._homes.setdefault(id(value), (value, ir.builder().region))

    def before_change(self, target: Any) -> None:
        home = self._homes.get(id(target))
        require_level(home[1] if home else ir.builder().body, f"this {type(target).__name__}")
        if home is None and id(target) not in self._originals:
            state = target if isinstance(target, _CONTAINERS) else getattr(target, "__dict__", None)
            if state is None:
                raise ir.error(f"a kernel cannot change a {type(target).__name__} from outside it")
            self._originals[id(target)] = (state, copy.copy(state))

    def before_call(self, function: Any, arguments: list[Any]) -> None:
        if function is next or function is setattr:
            self.before_change(arguments[0])
        elif getattr(function, "__name__", None) in _MUTATORS:
            owner = getattr(function, "__self__", None)
            if type(owner).__module__ in ("builtins", "collections") and hasattr(owner, "__iter__"):
                self.before_change(owner)

    def undo(self) -> None:
        """Restores what the kernel changed outside itself, so that it can be traced again."""
        for state, original in self._originals.values():
            state.clear()
            state.extend(original) if isinstance(state, list) else state.update(original)
