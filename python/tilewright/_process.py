"""Keeps a fork, and the end of the process, from catching another thread inside native code.

A child would inherit the locks that such a thread holds, and never see them released. At the end of
the process, Python stops a daemon thread wherever it next asks for the GIL, which C++ cannot
survive. So both wait until the other threads have left, and the end of the process asks them to.
"""

from __future__ import annotations

import atexit
import contextlib
import os
import threading
from collections import Counter
from collections.abc import Iterator


class _Gate:
    def __init__(self) -> None:
        self.changed = threading.Condition()
        self.inside: Counter[int] = Counter()  # By thread.
        self.closed_by: set[int] = set()
        self.exiting_thread: int | None = None


_gate = _Gate()


def stop_if_exiting() -> None:
    """A long run calls this now and then."""
    if _gate.exiting_thread not in (None, threading.get_ident()):
        raise SystemExit


@contextlib.contextmanager
def in_native_code() -> Iterator[None]:
    """Wraps every compilation and launch, so that a fork or an exit can wait for it."""
    thread = threading.get_ident()
    stop_if_exiting()
    with _gate.changed:
        if thread not in _gate.inside:
            _gate.changed.wait_for(lambda: _gate.closed_by <= {thread})
        _gate.inside[thread] += 1
    try:
        yield
    finally:
        with _gate.changed:
            _gate.inside[thread] -= 1
            if not _gate.inside[thread]:
                del _gate.inside[thread]
                _gate.changed.notify_all()


def _close() -> None:
    with _gate.changed:
        _gate.closed_by.add(threading.get_ident())
        _gate.changed.notify_all()
        _gate.changed.wait_for(lambda: _gate.inside.keys() <= _gate.closed_by)


def _open() -> None:
    with _gate.changed:
        _gate.closed_by.discard(threading.get_ident())
        _gate.changed.notify_all()


def _open_in_child() -> None:
    thread = threading.get_ident()
    _gate.changed = threading.Condition()
    _gate.inside = +Counter({thread: _gate.inside[thread]})
    _gate.closed_by.clear()


def _exit() -> None:
    _gate.exiting_thread = threading.get_ident()
    _close()


def working_directory() -> list[str]:
    """The working directory as a search path: a list of one, or none if it has been removed."""
    try:
        return [os.getcwd()]
    except FileNotFoundError:
        return []


os.register_at_fork(before=_close, after_in_parent=_open, after_in_child=_open_in_child)
atexit.register(_exit)
