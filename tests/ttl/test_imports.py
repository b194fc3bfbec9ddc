"""The front end's modules import one another only in the order that its docstring gives."""

import ast
import re
from pathlib import Path

from ttl import _frontend

FOLDER = Path(_frontend.__file__).parent
ORDER = re.findall(r"`(\w+)`", _frontend.__doc__.partition("\n- ")[2])


def imported_by(name):
    for node in ast.walk(ast.parse((FOLDER / f"{name}.py").read_text())):
        if isinstance(node, ast.ImportFrom) and node.module.startswith(_frontend.__name__):
            yield from (f"{node.module}.{alias.name}".split(".")[2] for alias in node.names)


def test_every_module_has_a_layer():
    assert sorted(ORDER) == sorted(path.stem for path in FOLDER.glob("[!_]*.py"))


def test_no_module_imports_a_later_one():
    for position, name in enumerate(ORDER):
        assert set(imported_by(name)) <= set(ORDER[:position]), name
