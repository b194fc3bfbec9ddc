"""Runs the code of the manual, compares the output that it shows, and follows its links.

The blocks of a page run in order, in a new folder that holds a copy of `examples/`:

    python   runs in a namespace that the page's blocks share
    sh       runs in bash, which stops at the first command that fails
    text     is the output of the block before it, with stderr; `...` stands for anything

A comment on the line before a block changes that:

    <!-- file: NAME -->        saves the block as NAME, or applies it to NAME if it is a diff
    <!-- fails -->             the commands must fail
    <!-- from: PATH -->        the block is a quotation from that file of the repository
    <!-- not run: REASON -->   the block cannot run here

`python tests/tools/test_manual.py PAGE...` writes the real output into each text block that
differs from it. Read the prose around such a block afterwards.
"""

import contextlib
import io
import os
import re
import shutil
import subprocess
import sys
import tempfile
import textwrap
from dataclasses import dataclass
from pathlib import Path
from types import CodeType

import pytest

ROOT = Path(__file__).parents[2]
# The tests of installation and of operations run what these two pages show.
TESTED_ELSEWHERE = {"installation.md", "adding-an-operation.md"}
PAGES = [
    ROOT / "README.md",
    *sorted(page for page in ROOT.glob("docs/guide/*.md") if page.name not in TESTED_ELSEWHERE),
    *sorted(ROOT.glob("docs/reference/**/*.md")),
]
LINKED = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md"), *ROOT.glob("examples/**/*.md")])
BLOCK = re.compile(
    r"^(?:<!-- (?P<mark>[^:\n]+)(?:: (?P<argument>[^\n]+))? -->\n)?"
    r"```(?P<language>\w*)\n(?P<code>.*?)^```$",
    re.MULTILINE | re.DOTALL,
)


@dataclass
class Difference:
    """A text block, and the output that it ought to show."""

    block: re.Match
    output: str


def name_of(page):
    return str(page.relative_to(ROOT))


def line_of(block):
    return block.string.count("\n", 0, block.start("code"))


def comparable(output):
    lines = [line.rstrip() for line in output.strip("\n").splitlines()]
    if not hasattr(CodeType, "co_positions"):  # Python 3.10 knows no columns.
        lines = [line for line in lines if not re.fullmatch(r" *\|[ ^~]*", line)]
        lines = [re.sub(r"(\.py:\d+):\d+", r"\1", line) for line in lines]
    return "".join(f"{line}\n" for line in lines)


def shows(shown, output):
    pattern = "".join(
        r"(?:.*\n)*?" if line == "...\n" else ".*".join(map(re.escape, line.split("...")))
        for line in comparable(shown).splitlines(keepends=True)
    )
    return re.fullmatch(pattern, comparable(output)) is not None


def patched(text, diff):
    """The hunks of a diff are separated by `@@`, and are found by their text."""
    for hunk in re.split(r"^@@.*\n", diff, flags=re.MULTILINE):
        lines = [line or " " for line in hunk.splitlines()]
        old, new = ("".join(f"{x[1:]}\n" for x in lines if x[0] != other) for other in "+-")
        assert f"\n{text}".count(f"\n{old}") == 1, f"the file must have this once:\n{old}"
        text = f"\n{text}".replace(f"\n{old}", f"\n{new}")[1:]
    return text


def run_commands(commands, fails):
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    run = subprocess.run(
        ["bash", "-e", "-o", "pipefail", "-c", commands.replace(".venv/bin/", "")],
        env={**os.environ, "PATH": path, "PYTHONUNBUFFERED": "1"},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
    )
    assert (run.returncode != 0) == fails, f"exit status {run.returncode}:\n{run.stdout}"
    return run.stdout


def run_python(code, line, namespace):
    path = Path(f"line_{line}.py").resolve()  # The compiler reads a kernel's text from its file.
    path.write_text(code, "utf-8")
    output = io.StringIO()
    with contextlib.redirect_stdout(output), contextlib.redirect_stderr(output):
        exec(compile(code, str(path), "exec"), namespace)
    return output.getvalue()


def run_page(text):
    """Runs a page in the working directory, and returns the text blocks that are out of date."""
    blocks = list(BLOCK.finditer(text))
    assert len(re.findall(r"^ *(?:```|~~~)", text, re.MULTILINE)) == 2 * len(blocks), "stray fence"
    shutil.copytree(ROOT / "examples", "examples")
    namespace = {"__name__": "__main__"}
    unused, differences, output = set(), [], None
    for block, following in zip(blocks, [*blocks[1:], None], strict=False):
        mark, argument, language, code = block.group("mark", "argument", "language", "code")
        where = f"the block at line {line_of(block)}"
        previous, output = output, None
        if mark == "not run":
            assert argument, f"{where} needs a reason"
        elif mark == "from":
            source = (ROOT / argument).read_text("utf-8")
            indented = (textwrap.indent(code, " " * width) for width in range(25))
            assert any(each in source for each in indented), f"{where} is not in {argument}"
        elif mark == "file":
            path = Path(argument)
            code = patched(path.read_text("utf-8"), code) if language == "diff" else code
            path.write_text(code, "utf-8")
            unused.add(path)
        elif (mark, language) == (None, "text") and previous is not None:
            if not shows(code, previous):
                differences.append(Difference(block, previous))
        elif (mark, language) in [(None, "python"), (None, "sh"), ("fails", "sh")]:
            if language == "python":
                output = run_python(code, line_of(block), namespace)
            else:
                output = run_commands(code, mark == "fails")
            output = output.replace(f"{Path.cwd()}{os.sep}", "")
            if not following or following.group("mark", "language") != (None, "text"):
                assert not re.search("warning:|error:", output), f"{where} hides this:\n{output}"
            scripts = [name for name in re.findall(r"\w+\.py", code) if Path(name).exists()]
            used = code + "".join(Path(name).read_text("utf-8") for name in scripts)
            unused = {path for path in unused if path.stem not in used}
        else:
            raise AssertionError(f"{where} does not run, and does not say why")
    assert not unused, f"nothing runs {sorted(map(str, unused))}"
    return differences


def prose_of(page):
    return BLOCK.sub("", page.read_text("utf-8"))


def anchors_of(page):
    """As GitHub makes them from headings."""
    anchors = []
    for heading in re.findall(r"^#+ (.*)", prose_of(page), re.MULTILINE):
        anchor = re.sub(r"[^\w -]", "", re.sub(r"\]\(.*?\)", "", heading).lower()).replace(" ", "-")
        anchors.append(f"{anchor}-1" if anchor in anchors else anchor)
    return anchors


def links_of(page):
    prose = re.sub(r"`[^`\n]*`", "", prose_of(page))
    for link in re.findall(r"\]\((?!\w+:)([^)\s]+)\)", prose):
        path, _, anchor = link.partition("#")
        yield link, (page.parent / path if path else page).resolve(), anchor


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_the_code_of_a_page_runs_as_shown(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    if differences := run_page(page.read_text("utf-8")):
        message = "\n".join(
            f"{name_of(page)}:{line_of(each.block)} shows\n{each.block['code']}"
            f"but the output is\n{each.output}"
            for each in differences
        )
        pytest.fail(message, pytrace=False)


@pytest.mark.parametrize("page", LINKED, ids=name_of)
def test_the_links_of_a_page_resolve(page):
    broken = [
        link
        for link, target, anchor in links_of(page)
        if not target.exists() or (anchor and anchor not in anchors_of(target))
    ]
    assert not broken


def test_the_readme_lists_every_page():
    listed = {target for _, target, _ in links_of(ROOT / "README.md")}
    assert [name_of(x) for x in ROOT.glob("docs/**/*.md") if x.resolve() not in listed] == []


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("```c\nint x;\n```\n", "does not say why"),
        ("```text\n5 cycles\n```\n", "does not say why"),
        ("<!-- not run -->\n```sh\ntrue\n```\n", "needs a reason"),
        ("<!-- file: k.c -->\n```c\nint x;\n```\n", "nothing runs"),
        ("<!-- fails -->\n```sh\ntrue\n```\n", "exit status 0"),
        ("```sh\nfalse\ntrue\n```\n", "exit status 1"),
        ("```sh\necho warning: x\n```\n", "hides this"),
        ("<!-- from: examples/demo.py -->\n```python\nGRID = -1\n```\n", "is not in"),
        ("- item\n  ```sh\n  true\n  ```\n", "stray fence"),
    ],
)
def test_a_block_cannot_escape_its_check(text, complaint, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(AssertionError, match=complaint):
        run_page(text)


def test_only_dots_stand_for_other_output():
    assert shows("a ... c\n...\nz\n", "a b c\nd\ne\nz\n")
    assert not shows("5 cycles\n", "15 cycles\n")
    assert not shows("a\n", "a\nb\n")


def update(page):
    text = page.read_text("utf-8")
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        differences = run_page(text)
        os.chdir(ROOT)
    for each in reversed(differences):
        print(f"{name_of(page)}:{line_of(each.block)} now shows\n{each.output}")
        start, end = each.block.span("code")
        output = "".join(f"{line.rstrip()}\n" for line in each.output.strip("\n").splitlines())
        text = text[:start] + output + text[end:]
    page.write_text(text, "utf-8")


if __name__ == "__main__":
    for page in [Path(name).resolve() for name in sys.argv[1:]]:
        update(page)
