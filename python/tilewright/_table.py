"""Columns of text."""

from collections.abc import Sequence


def format_table(rows: Sequence[Sequence[str]], alignments: str) -> str:
    """`alignments` has a < or a > for each column."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join(
        "  ".join(map("{:{}{}}".format, row, alignments, widths)).rstrip() for row in rows
    )
