"""The severity that each check has now, and the Python warnings that checks become."""

from __future__ import annotations

import contextlib
import contextvars
import os
import warnings
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

from tilewright import _runtime
from tilewright._errors import (
    BadTypeError,
    Diagnostic,
    Location,
    LocationLike,
    NoteLike,
    as_notes,
    user_frame,
    user_location,
)
from tilewright._overrides import overrides

_scoped: contextvars.ContextVar[tuple[str, ...]] = contextvars.ContextVar("checks", default=())
_shown: defaultdict[tuple[str, str, int], dict[Any, Any]] = defaultdict(dict)


class CheckWarning(Diagnostic, UserWarning):
    """What a check has found when its severity is `warning`. It has an error's attributes."""

    __module__ = "tilewright"
    check = ""  # The name of the check.


def checks(
    settings: str = "", /, *, strict: bool = False, **levels: str
) -> contextlib.AbstractContextManager[None]:
    """Sets severities inside a `with` block: `checks("race=warning")` or `checks(race="off")`."""
    if not isinstance(settings, str):
        raise BadTypeError.here(
            f"tilewright.checks takes text such as 'race=warning', not {type(settings).__name__}"
        )
    named = [f"{name.replace('_', '-')}={level}" for name, level in levels.items()]
    text = ",".join([settings, *named, "strict" if strict else ""])
    _runtime.Severities().apply(text, "tilewright.checks")
    return _scope(text)


@contextlib.contextmanager
def _scope(text: str) -> Iterator[None]:
    token = _scoped.set((*_scoped.get(), text))
    try:
        yield
    finally:
        _scoped.reset(token)


def settings() -> tuple[tuple[str, str], ...]:
    """Each setting of severities with its origin, from the lowest precedence to the highest."""
    return (
        (os.environ.get("TILEWRIGHT_CHECKS", ""), "TILEWRIGHT_CHECKS"),
        (overrides.checks, "--checks"),
        *((text, "tilewright.checks") for text in _scoped.get()),
        ("strict" if overrides.strict else "", "--strict"),
    )


def severities() -> _runtime.Severities:
    result = _runtime.Severities()
    for text, origin in settings():
        if text:
            result.apply(text.encode(errors="replace").decode(), origin)
    return result


def report(
    check: str,
    message: str,
    hint: str = "",
    location: Location | None = None,
    notes: Iterable[NoteLike] = (),
) -> None:
    """Raises, warns or does nothing. The default place is the user's line that is running."""
    severities().report(check, message, location or user_location(), as_notes(notes), hint)


def issue_warning(
    text: str,
    check: str,
    message: str,
    location: LocationLike | None,
    notes: Iterable[NoteLike],
    hint: str,
) -> None:
    """Warns from the user's line that is running, once for each place that a check names."""
    file, line = location[:2] if location else ("", 0)
    frame = user_frame()
    caller = (frame.f_code.co_filename, frame.f_lineno) if frame else (file, line)
    warning = CheckWarning("\n" + text)
    warning._describe(message, location, notes, hint)
    warning.check = check
    # Python tells warnings apart by their text, which changes with sizes and addresses. So the new
    # text is marked as seen; Python forgets the marks when the filters change.
    registry = _shown[(check, file, line) if file else (check, *caller)]
    if registry.keys() - {"version"}:
        registry[str(warning), CheckWarning, caller[1]] = True
    warnings.warn_explicit(warning, CheckWarning, *caller, registry=registry)
