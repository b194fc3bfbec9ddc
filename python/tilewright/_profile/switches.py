"""Which profilers are switched on, and what they do after each launch."""

from __future__ import annotations

import contextlib
import os
import sys
import threading
from collections.abc import Iterator, Sequence
from contextvars import ContextVar

from tilewright import _trace
from tilewright._errors import Error
from tilewright._profile import files, operations
from tilewright._profile.recording import recording
from tilewright._profile.report import Report

_SUMMARY = "TTLANG_PERF_DUMP"
_LINES = "TTLANG_AUTO_PROFILE"
_ZONES = "TTLANG_SIGNPOST_PROFILE"
_SERVER = "TTLANG_PERF_SERV"
_in_timeline = ContextVar("in_timeline", default=False)
_latest = threading.local()


def last_run() -> Report:
    """The report of this thread's latest launch that ran to its end.

    On a mesh it is the slowest chip's, and its `chips` are those of all.
    """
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


def after_launch(
    reports: Sequence[_trace.Report], for_user: Report | None = None, cache_hit: bool = False
) -> None:
    """Takes a report for each chip of the launch."""
    for report in reports:
        operations.attribute(report, cache_hit)
    _latest.report = for_user or Report.of_launch(reports)
    operations.collect(_latest.report, cache_hit)
    if reports[0].operation and not any(report.nodes for report in reports):  # No kernels to show.
        if _is_on(_SUMMARY):
            show(repr(reports[0]))
        return
    recording.launches += 1
    for report in reports:
        if report.nodes or len(reports) == 1:  # An idle chip has nothing to show.
            _show_profiles(report)
    if len(reports) > 1 and (_is_on(_SUMMARY) or _is_on(_LINES)):
        show(_trace.mesh_summary(reports))
    if not reports[0].has_timeline:
        return
    if folder := _device_log_folder():
        recording.log(folder, reports)
    if _is_on(_SERVER) or recording.has_files:
        recording.keep(reports)
    if _is_on(_SERVER):
        recording.serve()


def _show_profiles(report: _trace.Report) -> None:
    if _is_on(_LINES):
        colour = sys.stdout.isatty() and not os.environ.get("NO_COLOR")
        show(_trace.line_profile(report, files.read_source, colour))
    if _is_on(_SUMMARY):
        show(_trace.perf_summary(report, recording.launches))
    if _is_on(_ZONES):
        show(_trace.zone_profile(report))


def show(text: str, end: str = "\n") -> None:
    if text:
        encoding = sys.stdout.encoding or "utf-8"
        print(text.encode(encoding, "replace").decode(encoding), end=end, flush=True)
