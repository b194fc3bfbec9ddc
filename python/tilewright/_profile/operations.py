"""`tilewright.profile()`, and which operation a launch belongs to."""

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
        self.launches: list[list[Row]] = []  # Each has a row for each of its chips.

    @property
    def rows(self) -> list[Row]:
        return [row for launch in self.launches for row in launch]

    @property
    def cycles(self) -> int:
        """A launch begins when all its chips are free, so those on disjoint submeshes overlap."""
        start = 0
        clocks: dict[int | None, int] = {}
        for launch in self.launches:
            if launch[0].device is None:
                start = max([start, *clocks.values()]) + launch[0].cycles
                clocks.clear()
            else:
                begin = max(clocks.get(row.device, start) for row in launch)
                clocks.update({row.device: begin + row.cycles for row in launch})
        return max([start, *clocks.values()])

    @property
    def dram_bytes(self) -> int:
        return sum(row.dram_bytes for row in self.rows)

    def __str__(self) -> str:
        lines = [("operation", "launch", "cache", "cycles", "ideal", "DRAM bytes", "attributes")]
        for launch in self.launches:
            row = max(launch, key=lambda each: each.cycles)
            cut = len(row.attributes) > _WIDEST_ATTRIBUTES
            lines.append(
                (
                    row.operation + _chips_of(launch),
                    row.launch,
                    "hit" if row.cache_hit else "miss",
                    f"{row.cycles:,}",
                    "" if row.ideal_cycles is None else f"{row.ideal_cycles:,}",
                    f"{sum(each.dram_bytes for each in launch):,}",
                    row.attributes[:_WIDEST_ATTRIBUTES] + "..." * cut,
                )
            )
        lines.append(("total", "", "", f"{self.cycles:,}", "", f"{self.dram_bytes:,}", ""))
        return format_table(lines, "<<<>>><")


def _chips_of(launch: list[Row]) -> str:
    if len(launch) > 1:
        return f" [{len(launch)} chips]"
    return "" if launch[0].device is None else f" [chip {launch[0].device}]"


_profiles: ContextVar[tuple[Profile, ...]] = ContextVar("profiles", default=())
_caller: ContextVar[tuple[str, str] | None] = ContextVar("caller", default=None)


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


def attribute(report: _trace.Report, cache_hit: bool) -> None:
    if caller := _caller.get():
        operation = report.operation
        if operation is None:
            operation = _trace.Operation()
            operation.device_operation, operation.cache_hit = report.name, cache_hit
            operation.attributes = caller[1]
        operation.name = caller[0]
        report.operation = operation


def _row(report: Report, cache_hit: bool) -> Row:
    known = report.operation
    return Row(
        known.name if known else report.name,
        "::".join(filter(None, (known.device_operation, known.factory))) if known else "",
        known.attributes if known else "",
        known.cache_hit if known else cache_hit,
        report.cycles,
        known.ideal_cycles if known else None,
        report.dram_bytes_read + report.dram_bytes_written,
        report.device,
        report,
    )


def collect(report: Report, cache_hit: bool) -> None:
    for each in _profiles.get():
        each.launches.append([_row(chip, cache_hit) for chip in report.chips])
