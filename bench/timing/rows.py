"""The rows of measurements.csv.

The table is this project's. Its figures are Tenstorrent's, and each row names where they were
published.
"""

import csv
import re
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Row:
    id: str
    chip: str
    family: str
    configuration: str
    value: float
    unit: str

    @property
    def held_out(self) -> bool:
        """No parameter may be fitted to such a row."""
        return int(self.id[1:]) % 5 == 0

    def says(self, words: str) -> bool:
        return words in self.configuration

    def numbers(self, pattern: str) -> list[int]:
        """What the configuration has in place of each `#` of a regular expression."""
        match = re.search(pattern.replace("#", r"(\d+)"), self.configuration)
        if not match:
            raise ValueError(f"the configuration of {self.id} does not match '{pattern}'")
        return [int(group) for group in match.groups()]

    def number(self, pattern: str) -> int:
        (number,) = self.numbers(pattern)
        return number


def read_rows() -> list[Row]:
    with Path(__file__).with_name("measurements.csv").open(encoding="utf-8", newline="") as file:
        return [
            Row(r["id"], r["chip"], r["what"], r["configuration"], float(r["value"]), r["unit"])
            for r in csv.DictReader(file)
        ]
