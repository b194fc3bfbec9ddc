"""The exceptions that Tilewright raises, and where in the user's program they point."""

from __future__ import annotations

import inspect
import itertools
import os
import sys
import traceback
from collections.abc import Iterable, Mapping
from types import CodeType, FrameType
from typing import NamedTuple

from typing_extensions import Self

from tilewright import _runtime

_SOURCE_ROOT = os.path.dirname(os.path.dirname(__file__))
_OWN_FOLDERS = tuple(os.path.join(_SOURCE_ROOT, package, "") for package in ("tilewright", "ttl"))
_LIBRARIES = {"numpy", "torch", "ml_dtypes", *sys.stdlib_module_names}


class Location(NamedTuple):
    """Lines and columns count from 1, columns in UTF-8 bytes; 0 means unknown."""

    file: str
    line: int
    column: int = 0
    end_column: int = 0


class Note(NamedTuple):
    """A remark that goes with a diagnostic, usually about a second place."""

    location: Location | None
    message: str


#: A `Location` or a plain tuple, which is what the C++ bindings pass. Likewise for a `Note`.
LocationLike = tuple[str, int, int, int]
NoteLike = tuple[LocationLike | None, str]


def as_location(location: LocationLike | None) -> Location | None:
    return None if location is None else Location(*location)


def as_notes(notes: Iterable[NoteLike]) -> tuple[Note, ...]:
    return tuple(Note(as_location(location), message) for location, message in notes)


class Diagnostic(Exception):
    """What errors and warnings share: `str()` gives the rendered text, the attributes its parts.

    The parts are instance attributes, so they are pickled and copied with the exception.
    """

    message: str  # Without the location, the source excerpt and the check's name.
    location: Location | None = None
    notes: tuple[Note, ...] = ()
    hint: str = ""

    def __init__(self, *arguments: object) -> None:
        super().__init__(*arguments)
        self.message = str(self)

    def _describe(
        self, message: str, location: LocationLike | None, notes: Iterable[NoteLike], hint: str
    ) -> None:
        """Records the parts from which the text was rendered. The C++ bindings call this too."""
        self.message = message
        self.location = as_location(location)
        self.notes = as_notes(notes)
        self.hint = hint

    def _append_note(self, message: str) -> None:
        """Adds a note without a location, both to `notes` and to the end of the text."""
        self.notes += (Note(None, message),)
        self.args = (f"{str(self).rstrip()}\nnote: {message}",)


class Error(Diagnostic, RuntimeError):
    """The base of every error that Tilewright raises.

    `str(error)` is the whole diagnostic. Its parts are `message`, `location`, `notes`, `hint` and
    `check`.
    """

    __module__ = "tilewright"
    check: str | None = None  # The name of the check that found it, if one did.

    @classmethod
    def at(
        cls, location: Location | None, message: str, hint: str = "", notes: Iterable[NoteLike] = ()
    ) -> Self:
        listed = as_notes(notes)
        error = cls(_runtime.render(message, location, listed, hint))
        error._describe(message, location, listed, hint)
        return error

    @classmethod
    def here(cls, message: str, hint: str = "") -> Self:
        """The error at the line of the user's program that is running now."""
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
    """The innermost frame that is not Tilewright's: the one that has called it."""
    frame: FrameType | None = sys._getframe(1)
    while frame is not None and is_own_file(frame.f_code.co_filename):
        frame = frame.f_back
    return frame


def is_generated(code: CodeType, namespace: Mapping[str, object]) -> bool:
    """Whether `dataclass` or `namedtuple` has written it. `namespace` holds its globals."""
    if str(namespace.get("__name__")).startswith("namedtuple_"):
        return True
    if sys.version_info >= (3, 11):
        return code.co_qualname.startswith("__create_fn__")
    # `dataclass` compiles a string in which the method is nested in `__create_fn__`, on line 2.
    nested = bool(code.co_flags & inspect.CO_NESTED) and code.co_name.startswith("__")
    return nested and (code.co_filename, code.co_firstlineno) == ("<string>", 2)


def _is_users(frame: FrameType) -> bool:
    code, package = frame.f_code, str(frame.f_globals.get("__name__")).partition(".")[0]
    return not (
        is_own_file(code.co_filename)
        or package in _LIBRARIES
        or is_generated(code, frame.f_globals)
    )


def failure_location(failure: BaseException) -> Location | None:
    """The innermost line of the user's code in its traceback, if it has passed through any."""
    lines = [
        Location(frame.f_code.co_filename, line)
        for frame, line in traceback.walk_tb(failure.__traceback__)
        if _is_users(frame)
    ]
    return lines[-1] if lines else None


def _position(frame: FrameType) -> tuple[int | None, int | None, int | None, int | None]:
    """The first and last line and column of the running instruction. Python 3.10 has no record."""
    if sys.version_info >= (3, 11):
        return next(itertools.islice(frame.f_code.co_positions(), frame.f_lasti // 2, None))
    return None, None, None, None


def user_location() -> Location | None:
    frame = user_frame()
    if frame is None:
        return None
    line, end_line, column, end_column = _position(frame)
    if line is None or column is None or end_column is None:
        return Location(frame.f_code.co_filename, frame.f_lineno)
    end = end_column + 1 if end_line == line else 0
    return Location(frame.f_code.co_filename, line, column + 1, end)
