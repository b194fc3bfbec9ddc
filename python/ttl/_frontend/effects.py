"""Makes each side effect happen as often as it does in Python.

`items.append(x)` in a loop's body would happen once, whatever the loop does. So an object may be
changed only at the level of loops and branches at which it was made, its home. Anywhere deeper, the
loops in between are unrolled. What the kernel has not made, or is not known to have, is at home at
the top.

A kernel may be traced several times, so changes to such objects are undone between two traces. What
cannot be undone, such as reading a file or taking from an iterator, is done once and remembered.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any, TypeVar

from tilewright._errors import BadValueError, Location
from ttl._frontend import ir
from ttl._frontend.scalars import NeedsUnrolling
from ttl._frontend.snapshots import Snapshot, owner_of_state, snapshot_of

T = TypeVar("T")


def require_level(home: ir.Region, what: str, happens: str = "is changed") -> None:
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
                f"{what} {happens} in a loop or a branch that is decided only at run time",
                "use a variable of this function, which such loops and branches can assign",
            ),
        )


@dataclass
class History:
    """What earlier traces have done that must not be done again."""

    #: The results of opaque calls, in order; None for one that is undone, and so made again.
    results: list[tuple[Any] | None] = field(default_factory=list)
    #: By id: an iterator from outside the kernel, and what has been taken from it.
    items: dict[int, tuple[Iterator[Any], list[Any]]] = field(default_factory=dict)


class Effects:
    """The side effects of one trace: where each object was made, and what has been changed."""

    def __init__(self, history: History) -> None:
        self._history = history
        self._homes: dict[int, tuple[object, ir.Region]] = {}
        self._originals: dict[int, tuple[Any, Snapshot]] = {}
        self._calls = 0
        self._taken: dict[int, int] = {}
        self._irreversible: Location | None = None

    def created(self, value: T) -> T:
        if owner_of_state(value) is value:
            self._homes.setdefault(id(value), (value, ir.builder().region))
        return value

    def before_change(self, target: Any, what: str = "") -> None:
        target = owner_of_state(target)
        if id(target) not in self._homes and id(target) not in self._originals:
            self._originals[id(target)] = target, snapshot_of(target)
        self._require_home(target, what)

    def after_change(self, changed: list[tuple[Any, Snapshot]]) -> None:
        """Records changes that native code has made: each object, with its earlier state."""
        for target, before in changed:
            if id(target) not in self._homes:
                self._originals.setdefault(id(target), (target, before))
        for target, _ in changed:
            self._require_home(target)

    def _require_home(self, target: Any, what: str = "") -> None:
        home = self._homes.get(id(target))
        require_level(
            home[1] if home else ir.builder().body, what or f"this {type(target).__name__}"
        )

    def once(self, call: Callable[[], tuple[Any, bool]]) -> Any:
        """Makes a call, or replays its result from an earlier trace. `call` returns the result and
        whether it may be replayed."""
        results, number = self._history.results, self._calls
        self._calls += 1
        if number == len(results):
            results.append(None)
        if earlier := results[number]:
            return earlier[0]
        result, lasts = call()
        results[number] = (result,) if lasts else None
        return result

    def next_of(self, iterator: Iterator[Any], advance: Callable[[], Any]) -> Any:
        _, items = self._history.items.setdefault(id(iterator), (iterator, []))
        position = self._taken.get(id(iterator), 0)
        if position == len(items):
            items.append(advance())
        self._taken[id(iterator)] = position + 1
        return items[position]

    def note_irreversible(self) -> None:
        self._irreversible = self._irreversible or ir.here()

    def changed_outside(self) -> list[tuple[Any, Snapshot]]:
        return list(self._originals.values())

    def undo(self) -> None:
        """Restores the objects from outside the kernel, before it is traced again."""
        if self._irreversible:
            raise BadValueError.at(
                self._irreversible,
                "this advances an iterator that the kernel has not made, and the kernel must be "
                "traced again",
                "make a list of it outside the kernel",
            )
        for _, original in reversed(self._originals.values()):
            original.restore()
