"""Tilewright: write, check and tune AI-accelerator kernels without the accelerator."""

import os
from typing import TYPE_CHECKING, Any

from tilewright import _preload  # noqa: F401
from tilewright._boundary import guard_all
from tilewright._checks import CheckWarning, checks
from tilewright._errors import Error, Location, Note
from tilewright._profile import last_run, profile, timeline

if TYPE_CHECKING:
    from tilewright._sweep import sweep

__version__ = "0.1.0"
__all__ = [
    "CheckWarning",
    "Error",
    "Location",
    "Note",
    "__version__",
    "checks",
    "last_run",
    "load_operations",
    "profile",
    "sweep",
    "timeline",
]


def load_operations(path: str | os.PathLike[str]) -> list[Any]:
    """Adds the operations of a library, built with `tilewright_add_operations`, to `ttnn`."""
    from tilewright.ttnn import _operation

    return _operation.load_operations(path)


def __getattr__(name: str) -> Any:
    """`sweep` brings NumPy and `ttnn` with it, which the commands do not need."""
    if name != "sweep":
        raise AttributeError(f"module 'tilewright' has no attribute {name!r}")
    from tilewright._sweep import sweep

    globals()[name] = sweep
    guard_all(globals(), [name], "tilewright.")
    return globals()[name]


guard_all(globals(), set(__all__) - {"Location", "Note"}, "tilewright.")  # Those are plain tuples.
