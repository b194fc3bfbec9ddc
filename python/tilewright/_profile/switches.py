"""Which profilers are switched on, and what they do after each launch."""

from __future__ import annotations

import contextlib
import os
import sys
import threading
from collections import Counter
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from typing import TypeVar

from tilewright import _trace
from tilewright._errors import Error
from tilewright._profile import files, operations
from tilewright._profile.recording import recording
from tilewright._profile.report import Report

T = TypeVar("T")

_SUMMARY = "TTLANG_PERF_DUMP"
_LINES = "TTLANG_AUTO_PROFILE"
_ZONES = "TTLANG_SIGNPOST_PROFILE"
_SERVER = "TTLANG_PERF_SERV"
_in_timeline = ContextVar("in_timeline", default=False)
_latest = threading.local()


def last_run() -> Report:
    """The report of this thread's latest launch that ran to its end."""
    report: Report | None = getattr(_latest, "report", None)
    if report is None:
        raise Error.here("nothing has been launched yet by this thread")
    return report


@contextlib.contextmanager
def timeline() -> Iterator[None]:
    """Launches inside keep every event, for `records`, `write_trace` and `write_page`."""
    files.require_tracing("tilewright.timeline()")
    token = _in_timeline.set(True)
    try:
        yield
    finally:
        _in_timeline.reset(token)


def _is_on(variable: str) -> bool:
    if os.environ.get(variable, "") in ("", "0"):
        return False
    files.require_tracing(variable)
    return True


def _device_log_folder() -> str | None:
    """Scripts for a card set these two, so in a build without tracing they are not an error."""
    home = os.environ.get("TT_METAL_HOME", "")
    if os.environ.get("TT_METAL_DEVICE_PROFILER") == "1" and _trace.ENABLED and os.path.isdir(home):
        return os.path.join(home, "generated", "profiler", ".logs")
    return None


def wants_events() -> bool:
    """Called before each launch, which is when a setting that cannot work is refused."""
    if not _trace.ENABLED:
        for variable in (_SUMMARY, _LINES, _ZONES):
            _is_on(variable)
    recording.read_variables(os.path.basename(sys.argv[0]) if sys.argv else "")
    return (
        _is_on(_SERVER) or recording.has_files or _in_timeline.get() or bool(_device_log_folder())
    )


def side_by_side(run: Callable[[int], T], devices: int) -> list[T]:
    """Runs each device's part of a call on a mesh. `last_run()` is then the slowest one's."""
    results = []
    with operations.profile() as launches:
        for index in range(devices):
            with operations.on_device(index):
                results.append(run(index))
    cycles: Counter[int | None] = Counter()
    for row in launches.rows:
        cycles[row.device] += row.cycles
    if launches.rows:
        _latest.report = max(reversed(launches.rows), key=lambda row: cycles[row.device]).report
    return results


def after_launch(
    report: _trace.Report, for_user: Report | None = None, cache_hit: bool = False
) -> None:
    operations.attribute(report, cache_hit)
    _latest.report = for_user or Report(report)
    operations.collect(_latest.report, cache_hit)
    if not report.nodes and report.operation:  # Between chips there are no kernels to show.
        if _is_on(_SUMMARY):
            show(repr(report))
        return
    recording.launches += 1
    if _is_on(_LINES):
        colour = sys.stdout.isatty() and not os.environ.get("NO_COLOR")
        show(_trace.line_profile(report, files.read_source, colour))
    if _is_on(_SUMMARY):
        show(_trace.perf_summary(report, recording.launches))
    if _is_on(_ZONES):
        show(_trace.zone_profile(report))
    if not report.has_timeline:
        return
    if folder := _device_log_folder():
        recording.log(folder, report)
    if _is_on(_SERVER) or recording.has_files:
        recording.keep([report])
    if _is_on(_SERVER):
        recording.serve()


def show(text: str, end: str = "\n") -> None:
    if text:
        encoding = sys.stdout.encoding or "utf-8"
        print(text.encode(encoding, "replace").decode(encoding), end=end, flush=True)
