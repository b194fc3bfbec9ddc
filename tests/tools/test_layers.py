"""The check that the folders of src/ depend one way, and the map that shows them."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize(
    ("source", "header", "reason"),
    [
        ("tensix/run/A.cpp", "tensix/chip/B.h", None),
        ("tensix/run/api/A.cpp", "tensix/run/B.h", None),
        ("tensix/run/A.cpp", "tensix/run/B.h", None),
        ("tensix/run/A.cpp", "tensix/observe/B.h", "'observe' is not below it"),
        ("tensix/run/A.cpp", "tensix/run/api/B.h", "'api' is not below it"),
        ("tensix/run/A.cpp", "ttl/ir/B.h", "'ttl' is not below it"),
        ("ops/library/pad/A.cpp", "ops/library/slice/B.h", "'slice' is not below it"),
        ("tensix/Loose.cpp", "tensix/chip/B.h", "'Loose.cpp' has no place"),
        ("tensix/run/A.cpp", "<xmmintrin.h>", "names the host"),
        ("support/host/A.cpp", "<xmmintrin.h>", None),
    ],
)
def test_an_include_is_judged(tmp_path, source, header, reason):
    included = header if header.startswith("<") else f'"{header}"'
    for name, text in ((header, ""), (source, f"// A file.\n#include {included}\n")):
        (tmp_path / "src" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "src" / name).write_text(text)
    command = [sys.executable, ROOT / "tools/layers.py", tmp_path]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == bool(reason)
    if reason:
        assert done.stderr.startswith(f"src/{source}:2: error:")
        assert reason in done.stderr


def test_the_map_matches_the_tree():
    text = (ROOT / "docs/internals/map.md").read_text()
    shown, above = set(), []
    for indent, name in re.findall(r"^( *)(\S+)/(?: |$)", text.split("```")[1], re.M):
        above[len(indent) // 2 :] = [name]
        shown.add("/".join(above))
    folders = {
        str(path.relative_to(ROOT))
        for pattern in ("src/*", "src/*/*", "src/tensix/*/*", "src/ops/kits/*", "device/*")
        for path in ROOT.glob(pattern)
        if path.is_dir() and path.name not in ("kernels", "__pycache__")
    }
    assert folders <= shown
    paths = re.findall(r"`((?:src|python|tests|device|tools)/[\w./]+)`", text)
    assert [path for path in [*shown, *paths] if not (ROOT / path).exists()] == []
