"""The extents of a tensor or a shard."""

from __future__ import annotations

import sys
from collections.abc import Iterable
from typing import Any

from tilewright._errors import is_own_file
from tilewright.ttnn._checks import warn_of_form


def _warn_user(reason: str) -> None:
    if not is_own_file(sys._getframe(2).f_code.co_filename):
        warn_of_form("ttnn.Shape", reason, "make a tuple of it first")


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

    def __getitem__(self, key: Any) -> Any:
        if isinstance(key, slice):
            _warn_user("it cannot be sliced")
        return super().__getitem__(key)

    def __add__(self, other: Any) -> Any:
        _warn_user("it has no '+'")
        return super().__add__(other)

    __hash__ = tuple.__hash__

    def __repr__(self) -> str:
        return f"Shape({list(self)})"
