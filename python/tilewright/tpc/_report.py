"""What `Kernel.run` returns. docs/reference/tpc-simulator.md explains the fields."""

from __future__ import annotations

import os
from functools import cached_property
from typing import NamedTuple

from tilewright import _tpc, _trace
from tilewright._profile import report


class Loop(NamedTuple):
    file: str
    line: int
    first: int
    last: int
    hardware: bool
    iterations: int
    bundles: int
    empty: int
    slots: dict[str, int]
    cycles: int
    waits: dict[str, int]
    trips: int


class SourceLine(NamedTuple):
    file: str
    line: int
    bundles: int
    empty: int
    slots: dict[str, int]
    cycles: int
    waits: dict[str, int]


def _counts(issued: _tpc.Issued) -> tuple[int, int, dict[str, int], int, dict[str, int]]:
    slots = dict(zip(_tpc.SLOTS, issued.by_slot, strict=True))
    waits = dict(zip(_tpc.WAITS, issued.waits, strict=True))
    return issued.bundles, issued.empty, slots, issued.cycles, waits


class Report(report.Report):
    """What one run of a TPC kernel measured."""

    def __init__(self, native: _trace.Report, printed: str) -> None:
        super().__init__(native)
        self._bundles = _tpc.bundles_of(native)
        self.bundles, self.empty, self.slots, self.core_cycles, self.waits = _counts(
            self._bundles.all
        )
        self.boxes = self._bundles.boxes
        self.printed = printed

    @cached_property
    def loops(self) -> list[Loop]:
        return [
            Loop(
                os.fsdecode(loop.file),
                loop.line,
                loop.first,
                loop.last,
                loop.is_hardware,
                loop.iterations,
                *_counts(loop.own),
                loop.trips,
            )
            for loop in self._bundles.loops
        ]

    @cached_property
    def source_lines(self) -> list[SourceLine]:
        return [
            SourceLine(os.fsdecode(line.file), line.line, *_counts(line.issued))
            for line in self._bundles.lines
        ]

    def __str__(self) -> str:
        if not _trace.ENABLED:
            return repr(self)
        return _trace.perf_summary(self._native, 1).rstrip()
