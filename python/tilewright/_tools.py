"""Console scripts that hand over to the programs in the package's bin/ folder."""

import os
import sys
from pathlib import Path

from tilewright import _runtime


def ttlang_opt() -> None:
    program = Path(_runtime.__file__).parent / "bin" / "ttlang-opt"
    os.execv(program, ["ttlang-opt", *sys.argv[1:]])
