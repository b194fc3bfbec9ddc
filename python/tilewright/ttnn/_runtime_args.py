"""A kernel's runtime arguments for each core."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from tilewright._checks import report
from tilewright._errors import Error
from tilewright.ttnn._device import CoreCoord
from tilewright.ttnn._fields import items, one_of, word, words, wrong_type


class _NoArgumentsError(Error, IndexError):
    pass


class RuntimeArgs:
    """`args[x][y] = [...]` sets those of the core in column x and row y."""

    def __init__(self) -> None:
        self._by_core: dict[CoreCoord, list[int]] = {}

    def __getitem__(self, x: int) -> RuntimeArgsColProxy:
        return RuntimeArgsColProxy(self, word("ttnn.RuntimeArgs: x", x))

    def append(self, coord: CoreCoord, args: Sequence[int]) -> None:
        self._set("ttnn.RuntimeArgs", coord, args)

    def to_list(self) -> list[tuple[CoreCoord, list[int]]]:
        return list(self)

    get = to_list

    def clear(self) -> None:
        self._by_core.clear()

    def __len__(self) -> int:
        return len(self._by_core)

    def __iter__(self) -> Iterator[tuple[CoreCoord, list[int]]]:
        return iter(self._by_core.items())

    def __repr__(self) -> str:
        return f"RuntimeArgs({self.to_list()})"

    def _set(self, name: str, core: CoreCoord, args: object) -> None:
        one_of(CoreCoord)(f"{name}: the core", core)
        self._by_core[core] = words(f"{name}[{core.x}][{core.y}]", args)


class RuntimeArgsColProxy:
    def __init__(self, owner: RuntimeArgs, x: int) -> None:
        self._owner = owner
        self._x = x

    def __setitem__(self, y: int, args: Sequence[int]) -> None:
        self._owner.append(CoreCoord(self._x, word("ttnn.RuntimeArgs: y", y)), args)

    def __getitem__(self, y: int) -> list[int]:
        core = CoreCoord(self._x, y)
        if core not in self._owner._by_core:
            raise _NoArgumentsError.here(f"core {tuple(core)} has no runtime arguments")
        return self._owner._by_core[core]


def as_runtime_args(name: str, value: Any) -> RuntimeArgs:
    """From `RuntimeArgs`, pairs of a core and its arguments, or lists indexed by x and then y."""
    result = RuntimeArgs()
    nested = False
    for x, entry in enumerate(items(name, value)):
        parts = items(f"{name}[{x}]", entry)
        if len(parts) == 2 and isinstance(parts[0], CoreCoord):
            result._set(name, *parts)
            continue
        if isinstance(entry, tuple) and len(parts) == 2 and isinstance(parts[0], tuple):
            raise wrong_type(f"{name}[{x}][0]", "a ttnn.CoreCoord", parts[0])
        for y, args in enumerate(parts):
            result._set(name, CoreCoord(x, y), args)
        nested = True
    if nested:
        report(
            "card",
            f"{name} is a nest of lists, which the current ttnn refuses",
            "pass a ttnn.RuntimeArgs, or pairs of a ttnn.CoreCoord and a list",
        )
    return result
