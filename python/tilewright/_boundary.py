"""Turns what Python itself raises inside the host API into an error at the caller's line.

The functions check for the mistakes that they know. This is for the rest: a list where a number
belongs, a missing argument, a shape that no host could hold.
"""

from __future__ import annotations

import enum
import functools
import inspect
import re
from collections.abc import Callable, Iterable
from typing import Any, TypeVar, cast

from tilewright._errors import BadIndexError, BadTypeError, BadValueError, Error, failure_location

F = TypeVar("F", bound=Callable[..., Any])


def guarded(name: str, function: F) -> F:
    @functools.wraps(function)
    def call(*arguments: Any, **keywords: Any) -> Any:
        try:
            return function(*arguments, **keywords)
        except (Error, Warning):
            raise
        except Exception as failure:
            # What a callback of the user's raises is no fault of the arguments.
            if failure_location(failure) or isinstance(failure, ImportError):
                raise
            kind: type[Error] = BadValueError
            if isinstance(failure, TypeError | AttributeError):
                kind = BadTypeError
            elif isinstance(failure, IndexError):
                kind = BadIndexError
            reason = str(failure).partition("\n")[0] or type(failure).__name__
            if unknown := re.search("unexpected keyword argument ('\\w+')", reason):
                reason = f"Tilewright's version has no argument {unknown[1]}"
            raise kind.here(f"{name} cannot take these arguments: {reason}") from failure

    return cast(F, call)


def guard_all(namespace: dict[str, Any], names: Iterable[str], prefix: str) -> None:
    """The functions of those names, and the constructors and public methods of the classes."""
    for name in filter(namespace.__contains__, names):
        value = namespace[name]
        if inspect.isfunction(value):
            namespace[name] = guarded(prefix + name, value)
            namespace[name].__module__, namespace[name].__qualname__ = namespace["__name__"], name
        elif isinstance(value, type) and not issubclass(value, enum.Enum | BaseException):
            _guard_class(value, prefix + name)


def _guard_class(kind: type, title: str) -> None:
    for name in dir(kind):
        member = inspect.getattr_static(kind, name)
        function = member.__func__ if isinstance(member, staticmethod) else member
        constructs = name in ("__init__", "__new__")
        if (constructs or not name.startswith("_")) and inspect.isfunction(function):
            wrapper = guarded(title if constructs else f"{title}.{name}", function)
            setattr(kind, name, wrapper if function is member else staticmethod(wrapper))
