"""The text of a function's files, for a worker that gets the function by value and lacks them."""

from __future__ import annotations

import contextlib
import linecache
import threading
from types import FunctionType

from ttl._frontend.bytecode import moved, nested_codes

_restoring = threading.Lock()  # A look for a missing file drops lines that another thread has set.


def _functions_from(start: object) -> list[FunctionType]:
    """Those that `start` is, wraps or refers to, within its own module and the script."""
    found: list[FunctionType] = []
    modules = "__main__", getattr(getattr(start, "func", start), "__module__", None)
    pending = [start]
    while pending:
        value = pending.pop()
        if not isinstance(value, FunctionType) or hasattr(value, "_is_kernel_program"):
            if callable(value):
                pending += filter(callable, (getattr(value, x, 0) for x in ("func", "__wrapped__")))
        elif value.__module__ in modules and value not in found:
            found.append(value)
            names = (name for code in nested_codes(value.__code__) for name in code.co_names)
            pending += map(value.__globals__.get, names)
            for cell in value.__closure__ or ():
                with contextlib.suppress(ValueError):  # It is empty.
                    pending.append(cell.cell_contents)
    return found


def _identity(function: FunctionType) -> tuple[str, str, int]:
    return function.__module__, function.__qualname__, function.__code__.co_firstlineno


class Sources:
    """The compiler reads kernels from their text, and a pickler may drop even the file's name."""

    def __init__(self, start: object) -> None:
        self._paths = {_identity(x): x.__code__.co_filename for x in _functions_from(start)}
        self._lines = {path: linecache.getlines(path) for path in self._paths.values()}

    def restore(self, start: object) -> None:
        """Takes the worker's copy of what the constructor took."""
        with _restoring:
            for function in _functions_from(start):
                self._restore(function)

    def _restore(self, function: FunctionType) -> None:
        path, own = self._paths.get(_identity(function)), function.__code__.co_filename
        if path is None or (own != path and linecache.getlines(own)):
            return  # The worker has imported it from a place of its own.
        if own != path:
            function.__code__ = moved(function.__code__, path)
        if self._lines[path] and linecache.getlines(path) != self._lines[path]:
            linecache.cache[path] = (0, None, self._lines[path], path)
