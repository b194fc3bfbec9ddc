"""What all launches share: the settings from the environment, and the latest report."""

from __future__ import annotations

import os

from tilewright import _runtime
from tilewright._errors import BadValueError, Error

_MOST_THREADS = 1024
_latest: _runtime.Report | None = None


def last_run() -> _runtime.Report:
    """The report of the latest launch that ran to its end."""
    if _latest is None:
        raise Error.here("nothing has been launched yet")
    return _latest


def record(report: _runtime.Report) -> None:
    global _latest
    _latest = report


def default_chip() -> _runtime.Chip:
    return _runtime.chip_named(os.environ.get("TILEWRIGHT_CHIP") or "wormhole")


def threads() -> int:
    """Host threads for a launch; 0 leaves the choice to the simulator."""
    text = os.environ.get("TILEWRIGHT_THREADS")
    if not text:
        return 0
    if not text.isdecimal() or not 1 <= int(text) <= _MOST_THREADS:
        raise BadValueError.here(
            f"TILEWRIGHT_THREADS must be a number from 1 to {_MOST_THREADS}, not {text!r}"
        )
    return int(text)
