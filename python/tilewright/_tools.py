"""Console scripts that hand over to the programs in the package's bin/ folder."""

import os
import sys
from pathlib import Path

from tilewright import _runtime

PACKAGE = Path(_runtime.__file__).parent  # Where all that is not Python is installed.


def _hand_over(name: str) -> None:
    os.execv(PACKAGE / "bin" / name, [name, *sys.argv[1:]])


def ttlang_opt() -> None:
    _hand_over("ttlang-opt")


def tpc_clang() -> None:
    _hand_over("tpc-clang")


def tpc_objdump() -> None:
    _hand_over("tpc-objdump")
