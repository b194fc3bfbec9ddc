"""Launches formulas on blocks of integers: `integer_operations.py TYPE [FAMILY...]`.

It is for `tilewright run --cross-check`. Without families it takes all of them.
"""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "common"))

from integer_formulas import FORMULAS, on_both

if __name__ == "__main__":
    on_both([each for family in sys.argv[2:] or FORMULAS for each in FORMULAS[family]], sys.argv[1])
