"""Programs as users run them: the examples, the benchmarks, and files as editors save them."""

import linecache
from pathlib import Path

import pytest

from harness import run_script

ROOT = Path(__file__).parents[2]
DEMO = (ROOT / "examples/demo.py").read_text()
EXAMPLES = set(ROOT.glob("examples/**/*.py")) - set(ROOT.glob("examples/operations/**/*.py"))
# These need weights. Tests of their own run them on random ones.
EXAMPLES -= {ROOT / "examples/resnet.py", ROOT / "examples/language_model.py"}
PROGRAMS = sorted([*EXAMPLES, *ROOT.glob("bench/programs/[!_]*.py")])


@pytest.mark.parametrize("path", PROGRAMS, ids=lambda path: path.stem)
def test_program_passes_its_own_check(path, chip):
    run = run_script(path)
    assert (run.returncode, run.stderr) == (0, "")
    assert run.stdout


def test_a_file_with_a_bom_crlf_tabs_and_other_alphabets(tmp_path):
    text = DEMO.replace("    ", "\t").replace("total", "合計").replace("a_dfb", "größe")
    path = tmp_path / "my kernels" / "démo 1.py"
    path.parent.mkdir()
    path.write_text(text, encoding="utf-8-sig", newline="\r\n")
    assert "matches NumPy" in run_script(path).stdout

    path.write_text(text.replace("合計 + bias_blk", "合計 + missing"), "utf-8-sig", newline="\r\n")
    lines = run_script(path).stderr.splitlines()
    assert "démo 1.py:" in lines[-3]
    assert lines[-1].index("^~~~~~~") == lines[-2].index("missing")


def test_source_that_only_linecache_has(capsys):
    """That is how a notebook keeps its cells."""
    name = "<cell 1>"
    linecache.cache[name] = (len(DEMO), None, DEMO.splitlines(keepends=True), name)
    exec(compile(DEMO, name, "exec"), {"__name__": "__main__"})
    assert "matches NumPy" in capsys.readouterr().out


@pytest.mark.slow
def test_source_that_cannot_be_read():
    run = run_script("-c", f"exec({DEMO!r})")  # Python 3.13 keeps the text of -c itself.
    assert "the source of 'read' is missing" in run.stderr
