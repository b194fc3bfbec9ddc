"""Compiles a TPC-C kernel for Gaudi, runs it, checks it against NumPy and shows its profile.

`tilewright run --report page.html rms_norm.py` also writes the profile as a page.
"""

from pathlib import Path

import numpy as np

from tilewright import tpc

ROWS, COLUMNS, EPSILON = 96, 4000, 1e-6

rng = np.random.default_rng(0)
x = rng.standard_normal((ROWS, COLUMNS), np.float32)
gains = rng.uniform(0.5, 2, COLUMNS).astype(np.float32)
out = np.empty_like(x)

kernel = tpc.compile(Path(__file__).with_name("rms_norm.c"), march="gaudi")
report = kernel.run(x, gains, out, EPSILON, index_space=(ROWS,))

mean_square = np.mean(np.square(x, dtype=np.float64), axis=1, keepdims=True)
# Each lane sums 63 squares in float32.
np.testing.assert_allclose(out, x / np.sqrt(mean_square + EPSILON) * gains, rtol=1e-6)
print("rms_norm matches NumPy")
print(report)
