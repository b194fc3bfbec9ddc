"""Keeps changes to Python objects out of code that is traced once but may run any number of times.

`items.append(x)` in a loop's body would happen once, whatever the loop does. So an object may be
changed only at the level of loops and branches at which it was made. Anywhere deeper, the loops in
between are unrolled.
"""

from __future__ import annotations

import contextlib
import copy
from collections import deque
from collections.abc import Iterable, Iterator
from typing import Any, TypeVar

from ttl._frontend import ir
from ttl._frontend.scalars import NeedsUnrolling

T = TypeVar("T")

_CONTAINERS = (list, dict, set, deque)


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

    def _require_home(self, target: Any) -> None:
        home = self._homes.get(id(target))
        require_level(home[1] if home else ir.builder().body, f"this {type(target).__name__}")

    def _remember(self, target: Any) -> None:
        if id(target) not in self._homes and id(target) not in self._originals:
            state = target if isinstance(target, _CONTAINERS) else getattr(target, "__dict__", None)
            if state is None:
                raise ir.error(f"a kernel cannot change a {type(target).__name__} from outside it")
            self._originals[id(target)] = (state, copy.copy(state))

    def before_change(self, target: Any) -> None:
        self._require_home(target)
        self._remember(target)

    @contextlib.contextmanager
    def watching(self, values: Iterable[Any]) -> Iterator[None]:
        """Round a call that Python runs itself, and that may change any of `values`."""
        watched = []
        for value in values:
            if isinstance(value, Iterator):
                self.before_change(value)
            elif isinstance(value, _CONTAINERS):
                self._remember(value)
                watched.append((value, _members(value)))
        yield
        for container, before in watched:
            if list(map(id, _members(container))) != list(map(id, before)):
                self._require_home(container)

    def undo(self) -> None:
        """Restores what the kernel changed outside itself, so that it can be traced again."""
        for state, original in self._originals.values():
            state.clear()
            state.update(original) if isinstance(state, dict | set) else state.extend(original)


def _members(container: Any) -> list[Any]:
    return [*container, *container.values()] if isinstance(container, dict) else list(container)
