"""Launches operations of the library once each: `library_operations.py [FORMAT] [NAME...]`.

It is for `tilewright run --cross-check`. Without names it takes all of them.
"""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "common"))
sys.path.insert(0, str(Path(__file__).parents[1] / "ops"))

from every_attention_operation import ATTENTION, attention_call
from every_operation import CASES, LIBRARY, call_of

import tilewright
import ttnn
from operands import Maker


def launch(device, name, dtype=ttnn.bfloat16):
    if name in ATTENTION:
        make = Maker(device, dtype, layout=ttnn.TILE_LAYOUT)
        operation, arguments, keywords = attention_call(name, make, 33)
        operation(*arguments, **keywords)
        return
    arguments, keywords = call_of(name, Maker(device, dtype), 33)
    LIBRARY[name](*arguments, **keywords)


if __name__ == "__main__":
    chosen, *names = sys.argv[1:] or ["bfloat16"]
    opened = ttnn.open_device(device_id=0)
    # ttnn refuses most operations on narrow integers, but their kernels can still be judged.
    with tilewright.checks(**{"card": "off"} if chosen in ("uint8", "uint16") else {}):
        for each in names or [*CASES, *ATTENTION]:
            launch(opened, each, getattr(ttnn, chosen))
