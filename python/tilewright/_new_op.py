"""`tilewright new-op`: the guide's example, under a new name."""

from __future__ import annotations

import argparse
import keyword
import re
import shlex
from collections.abc import Sequence
from pathlib import Path

from tilewright._tools import PACKAGE

_EXAMPLE = "axpy"
_GUIDE_MARK = re.compile(r"^ *(//|#) \[\w+\]\n", re.MULTILINE)


def _write(name: str, folder: Path) -> None:
    spellings = {_EXAMPLE: name, _EXAMPLE.title(): name.title().replace("_", "")}
    template = PACKAGE / "templates" / _EXAMPLE
    folder.mkdir(parents=True)
    for source in filter(Path.is_file, template.rglob("*")):
        if "__pycache__" not in source.parts:
            text = _GUIDE_MARK.sub("", source.read_text())
            target = folder / str(source.relative_to(template)).replace(_EXAMPLE, name)
            target.parent.mkdir(exist_ok=True)
            target.write_text(re.sub("|".join(spellings), lambda old: spellings[old[0]], text))


def main(words: Sequence[str]) -> int:
    from tilewright import ttnn

    parser = argparse.ArgumentParser(
        prog="tilewright new-op", description="Writes a working operation, ttnn.NAME, and its test."
    )
    parser.add_argument("name", metavar="NAME")
    parser.add_argument("folder", nargs="?", type=Path, help="a new folder; by default, ./NAME")
    flags = parser.parse_args(words)
    name = flags.name
    if not re.fullmatch("[a-z][a-z0-9_]{0,99}", name) or keyword.iskeyword(name):
        parser.error(f"NAME must be a name in lower case, such as fused_scale, not {name!r}")
    if name in vars(ttnn):
        parser.error(f"there is already a ttnn.{name}")
    folder = flags.folder or Path(name)
    try:
        _write(name, folder)
    except OSError as error:
        parser.exit(2, f"{parser.prog}: error: cannot make '{error.filename}': {error.strerror}\n")
    print(
        f"Wrote ttnn.{name}. To build and test it:\n"
        f"  cd {shlex.quote(str(folder))}\n"
        '  cmake -B build -DTilewright_DIR="$(tilewright cmake-dir)" && cmake --build build\n'
        "  pytest"
    )
    return 0
