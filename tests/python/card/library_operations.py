"""Launches operations of the library once each: `library_operations.py [FORMAT] [NAME...]`.

It is for `tilewright run --cross-check`. Without names it takes all of them.
"""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "ops"))

from every_operation import CASES, LIBRARY, call_of

import ttnn
from operands import Maker


def launch(device, name, dtype=ttnn.bfloat16):
    arguments, keywords = call_of(name, Maker(device, dtype), 33)
    LIBRARY[name](*arguments, **keywords)


if __name__ == "__main__":
    chosen, *names = sys.argv[1:] or ["bfloat16"]
    opened = ttnn.open_device(device_id=0)
    for each in names or CASES:
        launch(opened, each, getattr(ttnn, chosen))
