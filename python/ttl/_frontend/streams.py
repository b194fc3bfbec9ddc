"""The iterators that a kernel has. Each is advanced only at the level at which it was made."""

from __future__ import annotations

import itertools
from collections.abc import Callable
from typing import Any

from typing_extensions import Self

from ttl._frontend import effects, ir, placeholders

_serials = itertools.count()


def now() -> int:
    return next(_serials)


class Stream:
    """`since` is when the oldest iterator that it advances was made, or -1 if it does more."""

    def __init__(
        self, advance: Callable[[], Any], since: int = -1, home: ir.Region | None = None
    ) -> None:
        self.advance = advance
        self.since = since
        self._home = home or ir.builder().region

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Any:
        return self._resume(self.advance)

    def _resume(self, advance: Callable[[], Any]) -> Any:
        interpreter = ir.builder("an iterator that a kernel has made").interpreter
        effects.require_level(self._home, "this iterator", "is advanced")
        interpreter.step()
        return interpreter.called_back(lambda: placeholders.evaluated(advance()))
