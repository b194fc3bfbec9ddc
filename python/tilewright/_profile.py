"""The profilers: which are switched on, and what they show after a launch."""

from __future__ import annotations

from tilewright._trace import Report


def wants_events() -> bool:
    return False


def after_launch(report: Report) -> None:
    pass
