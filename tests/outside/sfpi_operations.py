"""Launches the functions of sfpi_functions.hpp: `sfpi_operations.py [wide] [narrow] [TILES]`.

It is for `tilewright run --cross-check`. The names are the widths of DST.
"""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "common"))

import numpy as np

from vector_code import awkward, on_each_tile

HEADER = str(Path(__file__).with_name("sfpi_functions.hpp"))
WORK = """MATH(SFPU_UNARY_INIT(unused));
fourCases(step, get_arg_val<float>(0));"""


def launch(wide, tiles):
    a, b, c = (awkward(tiles, seed) for seed in range(3))
    with np.errstate(all="ignore"):  # A sum that cancels shows how its product was rounded.
        c[:, ::3] = -a[:, ::3] * b[:, ::3]
    b[:, 1::8] = a[:, 1::8]
    options = {"before": "#define WIDE_DST\n" * wide + f'#include "{HEADER}"', "args": [0x3F800000]}
    return on_each_tile([a, b, c], 13 if wide else 2, WORK, wide=wide, result=3, **options)


if __name__ == "__main__":
    count = next((int(word) for word in sys.argv[1:] if word.isdigit()), 1)
    for width in [word for word in sys.argv[1:] if not word.isdigit()] or ["wide", "narrow"]:
        launch({"wide": True, "narrow": False}[width], count)
