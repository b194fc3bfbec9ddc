"""`tilewright tpc-cmake`: points a CMake project that expects Intel Gaudi's SDK at Tilewright."""

from __future__ import annotations

import argparse
import os
import re
import sys
from collections.abc import Sequence
from pathlib import Path

from tilewright import _tpc
from tilewright._tools import PACKAGE

_HEADERS = PACKAGE / "include/glue"
_LIBRARY = PACKAGE / "lib" / _tpc.TEST_LIBRARY  # It stands for all three of the SDK's.
_VARIABLES = {
    "TPC_COMPILER_PATH": PACKAGE / "bin/tpc-clang",
    "TPC_DISASSEMBLER_PATH": PACKAGE / "bin/tpc-objdump",
    "TPC_INCLUDE_DIR": _HEADERS,
    "TPC_TESTS_CORE_INCLUDE_DIR": _HEADERS,
    "TPC_TEST_CORE_LIBRARY": _LIBRARY,
    "TPCSIM_SHARED_LIBRARY": _LIBRARY,
    "TPC_ELF_READER_LIBRARY": _LIBRARY,
}


def _cache_text() -> str:
    lines = ["# Written by `tilewright tpc-cmake`. Pass it to cmake with -C."]
    for name, path in _VARIABLES.items():
        escaped = re.sub(r'["$\\]', r"\\\g<0>", str(path))
        lines.append(f'set({name} "{escaped}" CACHE STRING "" FORCE)')
    lines.append("# CMake 4 would refuse the version that the vendor's project asks for.")
    lines.append('set(CMAKE_POLICY_VERSION_MINIMUM 3.5 CACHE STRING "")')
    lines.append(
        "# Kernels that objcopy has wrapped would ask for an executable stack, and a recent"
    )
    lines.append("# C library refuses to load that into Python.")
    lines.append('set(CMAKE_SHARED_LINKER_FLAGS_INIT "-Wl,-z,noexecstack" CACHE STRING "")')
    return "\n".join(lines) + "\n"


def main(words: Sequence[str]) -> int:
    parser = argparse.ArgumentParser(
        prog="tilewright tpc-cmake",
        description="Writes a file for `cmake -C` that names Tilewright's TPC compiler, "
        "disassembler, glue headers and test library.",
    )
    parser.add_argument("file", nargs="?", type=Path, help="by default, standard output")
    file = parser.parse_args(words).file
    contents = os.fsencode(_cache_text())
    if file is None:
        sys.stdout.buffer.write(contents)
        return 0
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(contents)
    except OSError as error:
        parser.exit(2, f"{parser.prog}: error: cannot write '{file}': {error.strerror}\n")
    return 0
