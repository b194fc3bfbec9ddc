"""What all launches share: the settings from the environment, and the profilers."""

from __future__ import annotations

import os
from collections.abc import Sequence

from tilewright import _checks, _precision, _profile, _runtime
from tilewright._errors import BadValueError
from tilewright._overrides import overrides
from tilewright._process import in_native_code

_MOST_THREADS = 1024
_MOST_CYCLES = 10**18


def launch(
    device: _runtime.Device,
    programs: _runtime.Program | Sequence[_runtime.Program | None],
    tensors: Sequence[_runtime.Tensor],
    cache_hit: bool = False,
) -> None:
    """Each chip runs a single program apart from the others. A list has a program or None for each
    chip, row by row, and those run together."""
    with in_native_code():
        if reports := device.launch(programs, tensors, options()):  # Or else a trace has taken it.
            _profile.after_launch(reports, cache_hit=cache_hit)


def default_chip() -> _runtime.Chip:
    return _runtime.chip_named(os.environ.get("TILEWRIGHT_CHIP") or "wormhole")


def options() -> _runtime.LaunchOptions:
    chosen = _runtime.LaunchOptions()
    chosen.threads = _number("TILEWRIGHT_THREADS", _MOST_THREADS) or chosen.threads
    chosen.spin_limit = _number("TILEWRIGHT_SPIN_LIMIT", _MOST_CYCLES) or chosen.spin_limit
    chosen.numerics = _numerics() or chosen.numerics
    chosen.check_values = overrides.check_values
    chosen.keep_events = _profile.wants_events()
    chosen.print_cores = os.environ.get("TT_METAL_DPRINT_CORES", "")
    chosen.severities = _checks.severities()
    chosen.takes_snapshot = overrides.cross_check
    _precision.request(chosen)
    return chosen


def _numerics() -> _runtime.Numerics | None:
    name = os.environ.get("TILEWRIGHT_NUMERICS")
    if name and name not in _runtime.Numerics.__members__:
        raise BadValueError.here(f"TILEWRIGHT_NUMERICS must be chip, fast or exact, not {name!r}")
    return _runtime.Numerics[name] if name else None


def _number(variable: str, most: int) -> int | None:
    text = os.environ.get(variable)
    if not text:
        return None
    if not text.isdecimal() or not 1 <= int(text) <= most:
        raise BadValueError.here(f"{variable} must be a number from 1 to {most}, not {text!r}")
    return int(text)
