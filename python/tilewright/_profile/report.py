"""What `tilewright.last_run()` returns. docs/reference/profiling.md explains the fields."""

from __future__ import annotations

import json
import os
from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

from tilewright import _trace
from tilewright._errors import Error
from tilewright._profile import files

Place = tuple[int, int]
Row = TypeVar("Row")


class Processor(NamedTuple):
    node: Place
    processor: str
    kernel: str
    cycles: int
    busy: int
    stalled: int
    stalls: dict[str, int]


class Line(NamedTuple):
    file: str
    line: int
    processor: str
    kernel: str
    cycles: int
    busy: int
    stalled: int
    stalls: dict[str, int]
    runs: int
    shortest: int
    longest: int


class Zone(NamedTuple):
    name: str
    node: Place
    processor: str
    kernel: str
    file: str
    line: int
    cycles: int
    runs: int
    shortest: int
    longest: int


class Record(NamedTuple):
    name: str
    node: Place
    processor: str
    kernel: str
    begin: int
    end: int
    value: int | None


class Buffer(NamedTuple):
    cb: int
    name: str
    pages: int
    page_bytes: int
    nodes: int
    mean_pages: float
    reserves: int
    pushes: int
    waits: int
    pops: int
    producer_stalled: int
    consumer_stalled: int


class Flow(NamedTuple):
    transfers: int
    bytes: int


class Link(NamedTuple):
    noc: int
    source: Place
    target: Place
    load: float


class EthernetLink(NamedTuple):
    source: int
    target: int
    direction: str
    link: int
    packets: int
    bytes: int
    load: float


class Bank(NamedTuple):
    bytes: int
    load: float


class Verdict(NamedTuple):
    limit: str
    headline: str
    reason: str
    advice: tuple[str, ...]
    loads: dict[str, float]


class Operation(NamedTuple):
    name: str
    device_operation: str
    factory: str
    attributes: str
    inputs: list[str]
    outputs: list[str]
    cache_hit: bool
    ideal_compute_cycles: int
    ideal_bandwidth_cycles: int

    @property
    def ideal_cycles(self) -> int | None:
        return max(self.ideal_compute_cycles, self.ideal_bandwidth_cycles) or None


def _row(kind: type[Row], fields: dict[str, Any]) -> Row:
    return kind(**{k: tuple(v) if isinstance(v, list) else v for k, v in fields.items()})


class Report:
    """What one launch measured on one chip."""

    def __init__(self, native: _trace.Report) -> None:
        self._native = native
        self.name = native.name
        self.chip = native.chip
        self.device = native.device
        self.nodes = native.nodes
        self.cycles = native.cycles
        self.seconds = native.seconds
        self.l1_bytes = native.l1_bytes
        self.dram_bytes_read = native.dram_bytes_read
        self.dram_bytes_written = native.dram_bytes_written
        self._launch: Sequence[_trace.Report] = [native]

    @staticmethod
    def of_launch(natives: Sequence[_trace.Report]) -> Report:
        return Report(max(natives, key=lambda native: native.cycles))._within(natives)

    def _within(self, launch: Sequence[_trace.Report]) -> Report:
        self._launch = launch
        return self

    @property
    def chips(self) -> list[Report]:
        """The reports of all the launch's chips, row by row."""
        return [
            self if native is self._native else Report(native)._within(self._launch)
            for native in self._launch
        ]

    def __repr__(self) -> str:
        return repr(self._native)

    @property
    def operation(self) -> Operation | None:
        native = self._native.operation
        return Operation(*(getattr(native, name) for name in Operation._fields)) if native else None

    @property
    def sources(self) -> dict[str, str]:
        return self._native.sources

    @cached_property
    def _figures(self) -> Any:
        files.require_tracing("this figure")
        if not self.nodes and self.operation:
            raise Error.here(f"'{self.name}' ended on the links of a mesh, which have only cycles")
        return json.loads(_trace.figures(self._native))

    @cached_property
    def processors(self) -> list[Processor]:
        return [_row(Processor, row) for row in self._figures["processors"]]

    @cached_property
    def lines(self) -> list[Line]:
        rows = [_row(Line, row) for row in self._figures["lines"] if row["cycles"]]
        return sorted(rows, key=lambda row: (row.file, row.line, row.processor))

    @cached_property
    def zones(self) -> list[Zone]:
        return [_row(Zone, row) for row in self._figures["zones"]]

    @cached_property
    def buffers(self) -> list[Buffer]:
        return [_row(Buffer, row) for row in self._figures["buffers"]]

    @cached_property
    def traffic(self) -> dict[str, Flow]:
        return {route: _row(Flow, row) for route, row in self._figures["traffic"].items()}

    @cached_property
    def links(self) -> list[Link]:
        return [_row(Link, row) for row in self._figures["links"]]

    @cached_property
    def banks(self) -> list[Bank]:
        return [_row(Bank, row) for row in self._figures["banks"]]

    @cached_property
    def verdict(self) -> Verdict:
        return _row(Verdict, self._figures["verdict"])

    @cached_property
    def _mesh_figures(self) -> Any:
        files.require_tracing("this figure")
        return json.loads(_trace.mesh_figures(self._launch))

    @cached_property
    def ethernet_links(self) -> list[EthernetLink]:
        """Of all the launch's chips, the busiest first."""
        return [_row(EthernetLink, row) for row in self._mesh_figures["links"]]

    @cached_property
    def mesh_verdict(self) -> Verdict:
        return _row(Verdict, self._mesh_figures["verdict"])

    @cached_property
    def records(self) -> list[Record]:
        self._require_timeline("records")
        return [_row(Record, row) for row in json.loads(_trace.records(self._native))]

    def write_trace(self, path: str | os.PathLike[str]) -> None:
        """For the Perfetto UI: Chrome's trace events if `path` ends in .json, else protobuf."""
        self._require_timeline("write_trace()")
        files.write_trace(os.fspath(path), [list(self._launch)])

    def write_page(self, path: str | os.PathLike[str]) -> None:
        """The page of `tilewright run --report`, for this launch alone."""
        self._require_timeline("write_page()")
        files.write_page(os.fspath(path), [list(self._launch)], self.name)

    def _require_timeline(self, asker: str) -> None:
        files.require_tracing(asker)
        if not self._native.has_timeline:
            raise Error.here(
                f"{asker} needs the timeline of '{self.name}', and only its totals were kept",
                "launch it inside `with tilewright.timeline():`",
            )
