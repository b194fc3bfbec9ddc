"""One name leads to each pass of the compiler, its flag, its source and its lit test."""

import re
from pathlib import Path

import pytest

LIT = Path(__file__).parent / "lit"
COMPILER = Path(__file__).parents[2] / "src/ttl"
TABLES = sorted(COMPILER.glob("*/Passes.td"))
PASSES = [
    pytest.param(table.parent, name, flag, id=name)
    for table in TABLES
    for name, flag in re.findall(r'^def (\w+)\s*:\s*Pass<"([\w-]+)"', table.read_text(), re.M)
]


def without_dialect(flag):
    return re.sub("^(ttl|ttkernel)-", "", flag)


def test_every_pass_is_listed():
    sources = "".join(path.read_text() for path in COMPILER.rglob("*.cpp"))
    defined = re.findall(r"#define GEN_PASS_DEF_(\w+)", sources)
    assert defined
    assert sorted(defined) == sorted(each.id.upper() for each in PASSES)


@pytest.mark.parametrize(("folder", "name", "flag"), PASSES)
def test_a_pass_has_a_flag_a_source_and_a_test_of_its_name(folder, name, flag):
    assert without_dialect(flag).replace("-", "") == name.lower()

    source = (folder / f"{name}.cpp").read_text()
    assert source.startswith(f"// {name}: ")
    assert re.findall(r"#define GEN_PASS_DEF_(\w+)", source) == [name.upper()]

    first_run = (LIT / f"{without_dialect(flag)}.mlir").read_text().partition("\n")[0]
    assert re.findall(r"--((?:ttl|ttkernel|convert)-[\w-]+)", first_run) == [flag]
