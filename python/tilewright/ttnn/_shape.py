"""The extents of a tensor or a shard."""

from __future__ import annotations

from collections.abc import Iterable


class Shape(tuple[int, ...]):
    """Equal to a tuple or a list of the same extents."""

    def __new__(cls, extents: Iterable[int] = ()) -> Shape:
        return super().__new__(cls, extents)

    @property
    def rank(self) -> int:
        return len(self)

    def __eq__(self, other: object) -> bool:
        return tuple(self) == (tuple(other) if isinstance(other, tuple | list) else other)

    def __ne__(self, other: object) -> bool:
        return not self == other

    __hash__ = tuple.__hash__

    def __repr__(self) -> str:
        return f"Shape({list(self)})"
