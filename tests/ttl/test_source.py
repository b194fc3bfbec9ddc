"""A function's syntax tree is found from its bytecode, which differs with each Python version."""

import ast
import runpy

import pytest

from ttl._frontend import bytecode, source

ONE_LINE = [
    "lambda x: x + 1",
    "lambda x: x + 2",
    "lambda x: x + 1.0",
    "lambda y: y + 1",
    "lambda x: 1 if x else 2",
    "lambda x: [y for y in x]",
    "lambda x: lambda: x",
    "lambda: 7",
    "lambda: None",
]


def body_of(function):
    text = ast.unparse(source.find_definition(function).node.body)
    return text.replace("lambda :", "lambda:")  # As Python 3.10 spells it.


def fingerprint(text):
    namespace = {}
    exec(text, namespace)
    return bytecode.fingerprint(namespace["f"].__code__)


@pytest.fixture
def load(tmp_path):
    def load(text):
        (tmp_path / "functions.py").write_text(text)
        return runpy.run_path(str(tmp_path / "functions.py"))

    return load


def test_lambdas_that_share_a_line(load):
    functions = load(f"functions = [{', '.join(ONE_LINE)}]")["functions"]
    assert list(map(body_of, functions)) == [text.partition(": ")[2] for text in ONE_LINE]


def test_lambdas_inside_one_another(load):
    outer = load("outer = lambda x, f=lambda x: -x: lambda y: lambda: x + y")["outer"]
    functions = outer, outer.__defaults__[0], outer(1), outer(1)(2)
    bodies = ["lambda y: lambda: x + y", "-x", "lambda: x + y", "x + y"]
    assert list(map(body_of, functions)) == bodies


def test_line_breaks_do_not_change_a_fingerprint():
    one_line = "def f(a, b):\n    c = a; return c + b"
    spread = "def f(a, b):\n    c = a\n    return (c +\n        b)"
    assert fingerprint(one_line) == fingerprint(spread)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("return a - b", "return b - a"),
        ("if a:\n        a()\n    b()", "if a:\n        a()\n        b()"),
        (
            "a()\n    try:\n        b()\n    except E:\n        pass",
            "try:\n        a()\n        b()\n    except E:\n        pass",
        ),
    ],
    ids=["operands", "the end of a branch", "the start of a try"],
)
def test_a_change_of_meaning_changes_a_fingerprint(first, second):
    assert fingerprint(f"def f(a, b):\n    {first}") != fingerprint(f"def f(a, b):\n    {second}")
