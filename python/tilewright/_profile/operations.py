"""`tilewright.profile()`, and which operation and which device of a mesh a launch belongs to."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from contextvars import ContextVar
from typing import NamedTuple, TypeVar

from tilewright import _trace
from tilewright._profile.report import Report
from tilewright._table import format_table

T = TypeVar("T")

_WIDEST_ATTRIBUTES = 70


class Row(NamedTuple):
    operation: str
    launch: str
    attributes: str
    cache_hit: bool
    cycles: int
    ideal_cycles: int | None
    dram_bytes: int
    device: int | None
    report: Report


class Profile:
    """The launches of a `with tilewright.profile():` block, in their order."""

    def __init__(self) -> None:
        self.rows: list[Row] = []

    @property
    def cycles(self) -> int:
        """The devices of a mesh run in parallel; a launch on no one device is a barrier for all."""
        start = 0
        clocks: dict[int, int] = {}
        for row in self.rows:
            if row.device is None:
                start = max(clocks.values(), default=start) + row.cycles
                clocks.clear()
            else:
                clocks[row.device] = clocks.get(row.device, start) + row.cycles
        return max(clocks.values(), default=start)

    @property
    def dram_bytes(self) -> int:
        return sum(row.dram_bytes for row in self.rows)

    def __str__(self) -> str:
        lines = [("operation", "launch", "cache", "cycles", "ideal", "DRAM bytes", "attributes")]
        for row in self.rows:
            cut = len(row.attributes) > _WIDEST_ATTRIBUTES
            lines.append(
                (
                    row.operation + ("" if row.device is None else f" [{row.device}]"),
                    row.launch,
                    "hit" if row.cache_hit else "miss",
                    f"{row.cycles:,}",
                    "" if row.ideal_cycles is None else f"{row.ideal_cycles:,}",
                    f"{row.dram_bytes:,}",
                    row.attributes[:_WIDEST_ATTRIBUTES] + "..." * cut,
                )
            )
        lines.append(("total", "", "", f"{self.cycles:,}", "", f"{self.dram_bytes:,}", ""))
        return format_table(lines, "<<<>>><")


_profiles: ContextVar[tuple[Profile, ...]] = ContextVar("profiles", default=())
_caller: ContextVar[tuple[str, str] | None] = ContextVar("caller", default=None)
_device: ContextVar[int | None] = ContextVar("device", default=None)


@contextlib.contextmanager
def _holding(variable: ContextVar[T], value: T) -> Iterator[None]:
    token = variable.set(value)
    try:
        yield
    finally:
        variable.reset(token)


@contextlib.contextmanager
def profile() -> Iterator[Profile]:
    """Lists every launch inside, with its operation, its cycles and their ideal."""
    collected = Profile()
    with _holding(_profiles, (*_profiles.get(), collected)):
        yield collected


def calling(name: str, attributes: str) -> contextlib.AbstractContextManager[None]:
    """Launches inside belong to this operation, unless another one has called it."""
    return _holding(_caller, _caller.get() or (name, attributes))


def on_device(index: int) -> contextlib.AbstractContextManager[None]:
    return _holding(_device, index)


def attribute(report: _trace.Report, cache_hit: bool) -> None:
    if caller := _caller.get():
        operation = report.operation
        if operation is None:
            operation = _trace.Operation()
            operation.device_operation, operation.cache_hit = report.name, cache_hit
            operation.attributes = caller[1]
        operation.name = caller[0]
        report.operation = operation


def collect(report: Report, cache_hit: bool) -> None:
    for each in _profiles.get():
        known = report.operation
        each.rows.append(
            Row(
                known.name if known else report.name,
                "::".join(filter(None, (known.device_operation, known.factory))) if known else "",
                known.attributes if known else "",
                known.cache_hit if known else cache_hit,
                report.cycles,
                known.ideal_cycles if known else None,
                report.dram_bytes_read + report.dram_bytes_written,
                _device.get(),
                report,
            )
        )
