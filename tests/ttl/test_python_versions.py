"""Parts of Python whose implementation differs between versions mean the same in a kernel."""

import dataclasses
import enum
import functools
import runpy
import sys
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest

import tilewright
from random_python import GRID, in_kernel


class Size(enum.IntEnum):
    SMALL = 2
    LARGE = 5

    def scale(self, x):
        return self.value * x


@dataclasses.dataclass(frozen=True)
class Span:
    start: int
    parts: list = dataclasses.field(default_factory=list)


class Pair(NamedTuple):
    left: int
    right: int = 3


class Base:
    def offset(self, x):
        return x + 1


class Derived(Base):
    def offset(self, x):
        return 2 * super().offset(x)


def enums(i):
    return Size.LARGE.scale(i) + sum(size.value for size in Size) + len(Size.SMALL.name)


def records(i):
    return Span(i).start + len(Span(i).parts) + Pair(i).left + Pair(i).right + (Span(1) == Span(1))


def inheritance(i):
    return Derived().offset(i)


def paths(i):
    return i + len(Path("a/b.txt").with_suffix(".h").name) + Path("/").is_dir()


def comprehensions(i):
    k = 7
    return sum([k * i for k in range(3)]) + k


def partials(i):
    return functools.partial(max, 3)(i)


LAMBDAS = {"first": lambda i: i + 1, "second": lambda i: i * 2}


def agrees(program):
    assert in_kernel(program) == [program(*node) for node in np.ndindex(GRID)]
    return tilewright.last_run().sources["move"]


@pytest.mark.parametrize(
    "term", [enums, records, inheritance, paths, comprehensions, partials, *LAMBDAS.values()]
)
def test_a_loop_stays_a_loop(term):
    def program(x, y):
        total = 0
        for i in range(50):
            total += term(i + x)
        return total

    assert agrees(program).count("for (") == 1


@pytest.mark.skipif(sys.version_info < (3, 12), reason="the syntax is that of Python 3.12")
def test_type_parameters_and_aliases(tmp_path):
    path = tmp_path / "generic.py"
    path.write_text(
        "def twice[T](x: T) -> T:\n"
        "    return 2 * x\n"
        "def aliased(x):\n"
        "    type Number = int\n"
        "    return x + 1\n"
        "def program(x, y):\n"
        "    def thrice[T](x: T) -> T:\n"
        "        return 3 * x\n"
        "    return twice(x) + thrice(y) + aliased(x)\n"
    )
    agrees(runpy.run_path(str(path))["program"])
