"""`tt-lang-sim-stats`: tables of tensors, pipes and buffers from a trace in JSON Lines.

It reads the traces of TT-Lang's own simulator too, so it works on the file and not on a report.
"""

from __future__ import annotations

import argparse
import json
import sys
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

Table = defaultdict[tuple[str, ...], Counter[str]]

_PLACES = {"local_l1": "Local L1", "remote_l1": "Remote L1", "dram": "DRAM"}
_TRANSFER_COLUMNS = ["Reads", "Writes", "Tiles Read", "Tiles Written"]
_PLACE_COLUMNS = [f"{place} {way}" for place in [*_PLACES.values(), "Tiles"] for way in "RW"]
_BUFFER_COLUMNS = ["Reserves", "Waits", "Tiles Reserved", "Tiles Waited"]


class _Tables:
    def __init__(self) -> None:
        self.tensors: Table = defaultdict(Counter)
        self.pipes: Table = defaultdict(Counter)
        self.buffers: Table = defaultdict(Counter)

    def add(self, event: Any) -> None:
        kind, tiles = event["event"], int(event.get("tiles", 0))
        reads = kind == "pipe_recv" or event.get("direction") == "read"
        moved = (
            {"Reads": 1, "Tiles Read": tiles} if reads else {"Writes": 1, "Tiles Written": tiles}
        )
        if kind == "copy_end" and "tensor" in event:
            way = "R" if reads else "W"
            places = {f"{title} {way}": int(event.get(key, 0)) for key, title in _PLACES.items()}
            self.tensors[str(event["tensor"]),].update(moved | places | {f"Tiles {way}": tiles})
        elif kind in ("pipe_send", "pipe_recv"):
            self.pipes[str(event["pipe"]),].update(moved)
        elif kind in ("dfb_reserve_end", "dfb_wait_end"):
            columns = _BUFFER_COLUMNS[kind == "dfb_wait_end" :: 2]
            node = str(event["kernel"]).partition("-")[0]
            self.buffers[str(event["dfb"]), node].update(
                dict(zip(columns, (1, tiles), strict=True))
            )


def _total(rows: Iterable[Counter[str]]) -> Counter[str]:
    return sum(rows, Counter())


def _show(title: str, labels: Sequence[str], columns: Sequence[str], table: Table) -> None:
    """A table with two labels has a subtotal for each value of the first."""
    rows: list[tuple[Sequence[str], Counter[str]]] = []
    for name in sorted({key[0] for key in table}):
        keys = sorted((k for k in table if k[0] == name), key=lambda k: (len(k[-1]), k))
        rows += [(key if key == keys[0] else ("", *key[1:]), table[key]) for key in keys]
        if len(keys) > 1:
            rows.append((("", "TOTAL"), _total(table[key] for key in keys)))
    rows.append((("TOTAL", "")[: len(labels)], _total(table.values())))

    cells = [[*labels, *columns], *([*key, *(str(row[c]) for c in columns)] for key, row in rows)]
    widths = [max(map(len, column)) + 2 for column in zip(*cells, strict=True)]
    aligned = [
        " ".join(
            cell.ljust(width) if i < len(labels) else cell.rjust(width)
            for i, (cell, width) in enumerate(zip(row, widths, strict=True))
        )
        for row in cells
    ]
    header, *body, total = aligned
    thick, thin = "=" * len(header), "-" * len(header)
    print("", thick, title, thick, header, thin, *body, thin, total, thick, sep="\n")


def main() -> int:
    parser = argparse.ArgumentParser(
        prog="tt-lang-sim-stats", description="Sums up a trace that `tt-lang-sim --trace` wrote."
    )
    parser.add_argument("trace", metavar="FILE")
    path = parser.parse_args().trace
    tables = _Tables()
    try:
        with open(path, "rb") as file:
            for number, line in enumerate(file, 1):
                try:
                    if line.strip():
                        tables.add(json.loads(line))
                except (ValueError, TypeError, KeyError, OverflowError, RecursionError):
                    print(f"{path}:{number}: warning: this is no event; skipped", file=sys.stderr)
    except OSError as error:
        parser.exit(1, f"{parser.prog}: error: cannot read '{path}': {error.strerror}\n")

    if tables.tensors:
        total = _total(tables.tensors.values())
        placed = any(total[column] for column in _PLACE_COLUMNS[:-2])
        columns = _PLACE_COLUMNS if placed else _TRANSFER_COLUMNS
        _show("Tensor Access Statistics", ["Tensor"], columns, tables.tensors)
    if tables.pipes:
        _show("Pipe Transfer Statistics", ["Pipe"], _TRANSFER_COLUMNS, tables.pipes)
    if tables.buffers:
        _show("Dataflow Buffer Statistics", ["DFB", "Node"], _BUFFER_COLUMNS, tables.buffers)
    if not (tables.tensors or tables.pipes or tables.buffers):
        print("No statistics found in trace. They need the categories copy, pipe or dfb.")
    return 0
