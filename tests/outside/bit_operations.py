"""As `random_operations.py FIRST [COUNT]`, without the functions that are software on the chip.

Every bit of their results is therefore known. They also vary the fidelity and the width of DST, and
their values have full mantissas.
"""

import random
import sys

import numpy as np
from random_operations import FORMULAS, launch, m, spread

import tilewright
import ttnn

SOFTWARE = ("column maxima", "exponential", "sigmoid", "quotient")
EXACT_FORMULAS = {name: each for name, each in FORMULAS.items() if name not in SOFTWARE} | {
    "magnitudes": lambda a, b: m.abs(spread(m.reduce_max, a, [0])) - b * 0.5,
    "steps": lambda a, b: m.floor(a * 3.0) * 0.25 - m.relu(b),
    "lesser": lambda a, b: m.min(a, b) + m.square(b) * 0.3,
    "comparison": lambda a, b: (a < b) * b + (0.7 - a),
}

if __name__ == "__main__":
    first, count = map(int, [*sys.argv[1:], "1"][:2])
    opened = ttnn.open_device(device_id=0)
    for seed in range(first, first + count):
        rng, numbers = random.Random(~seed), np.random.default_rng(seed)
        settings = {"math_fidelity": rng.choice(["LoFi", "HiFi2", "HiFi3", "HiFi4"])}
        settings |= rng.choice([{}, {"fp32_dest_acc_en": True}, {"fp32_dest_acc_en": False}])
        with tilewright.checks(precision="off"):
            launch(opened, seed, EXACT_FORMULAS, numbers.standard_normal, **settings)
