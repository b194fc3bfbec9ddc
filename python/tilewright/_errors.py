"""The exceptions that Tilewright raises, and where in the user's program they point."""

from __future__ import annotations

import itertools
import os
import sys
import traceback
from collections.abc import Iterable
from types import FrameType
from typing import NamedTuple, Self

from tilewright import _runtime

_SOURCE_ROOT = os.path.dirname(os.path.dirname(__file__))
_OWN_FOLDERS = tuple(os.path.join(_SOURCE_ROOT, package, "") for package in ("tilewright", "ttl"))


class Location(NamedTuple):
    """Lines and columns count from 1, columns in UTF-8 bytes; 0 means unknown."""

    file: str
    line: int
    column: int = 0
    end_column: int = 0


Note = tuple[Location | None, str]


class Error(RuntimeError):
    """The base of every error that Tilewright raises. Its text is the whole diagnostic."""

    __module__ = "tilewright"
    check: str | None = None  # The name of the check that found it, if one did.

    @classmethod
    def at(
        cls, location: Location | None, message: str, hint: str = "", notes: Iterable[Note] = ()
    ) -> Self:
        return cls(_runtime.render(message, location, list(notes), hint))

    @classmethod
    def here(cls, message: str, hint: str = "") -> Self:
        """The error at the line of the user's that is running now."""
        return cls.at(user_location(), message, hint)


class BadValueError(Error, ValueError):
    pass


class BadTypeError(Error, TypeError):
    pass


class BadIndexError(Error, IndexError):
    pass


class MissingNameError(Error, AttributeError):
    """A name of `ttl` or `ttnn` that Tilewright does not have."""


def is_own_file(path: str) -> bool:
    return path.startswith(_OWN_FOLDERS)


def user_frame() -> FrameType | None:
    frame: FrameType | None = sys._getframe(1)
    while frame is not None and is_own_file(frame.f_code.co_filename):
        frame = frame.f_back
    return frame


def failure_location(failure: BaseException) -> Location | None:
    """The innermost line of its traceback that is not Tilewright's."""
    lines = [(x.f_code.co_filename, line) for x, line in traceback.walk_tb(failure.__traceback__)]
    library = os.path.dirname(os.__file__)
    users = [x for x in lines if not is_own_file(x[0]) and not x[0].startswith(library)]
    return Location(*users[-1]) if users else None


def user_location() -> Location | None:
    frame = user_frame()
    if frame is None:
        return None
    positions = itertools.islice(frame.f_code.co_positions(), frame.f_lasti // 2, None)
    line, end_line, column, end_column = next(positions)
    if line is None or column is None or end_column is None:
        return Location(frame.f_code.co_filename, frame.f_lineno)
    end = end_column + 1 if end_line == line else 0
    return Location(frame.f_code.co_filename, line, column + 1, end)
