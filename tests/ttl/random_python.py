"""Random programs from a wide grammar of Python, each run by CPython and as a kernel.

python tests/ttl/random_python.py FIRST_SEED END_SEED
"""

import contextlib
import io
import random
import re
import runpy
import sys
import tempfile
import warnings
from collections import Counter
from pathlib import Path

import numpy as np

import tilewright
import ttl
import ttnn

GRID = 3, 2

PRELUDE = """\
import collections, contextlib, dataclasses, enum, functools, heapq, itertools, math, operator
import random
import numpy as np

TABLE, NAMES, ACTIVE = [3, 1, 4, 1, 5], {0: "zero", 2: "two"}, np.array([1, 3])
LOG, SHARED, TICKETS, CALLS = [], np.zeros(2, np.int64), itertools.count(5), 0
Pair = collections.namedtuple("Pair", "left right")
FIRST, SECOND = (1, 2), tuple([1, 2])
random.seed(7)

class Role(enum.IntEnum):
    SEND, RECEIVE, IDLE = range(3)

class Colour(enum.Enum):
    RED, BLUE = 1, 2
    @property
    def weight(self):
        return self.value + CALLS

@dataclasses.dataclass
class Point:
    u: int
    v: int = 2
    seen: list = dataclasses.field(default_factory=list)

class Base:
    made = 0
    def __init__(self, start):
        Base.made += 1
        self.__secret = start
    def scaled(self, by):
        return self.__secret * by % 31

class Meter(Base):
    def __init__(self, start):
        super().__init__(start)
        self.level = start
    @property
    def next(self):
        self.level += 1
        return self.level
    def __iadd__(self, more):
        self.level = (self.level + more) % 50
        return self
    def __radd__(self, other):
        return other + self.level
    def __eq__(self, other):
        return isinstance(other, int) and other % 2 == self.level % 2
    def __contains__(self, item):
        return type(item) is int and item < self.level
    def __getitem__(self, index):
        return super().scaled(index)
    def __bool__(self):
        return self.level > 3
    def __enter__(self):
        self.level += 2
        return self.level
    def __exit__(self, kind, *_):
        self.level -= 1
        return kind is IndexError

class Slotted:
    __slots__ = ("n",)
    def __init__(self):
        self.n = 0

def make_counter():
    count = 0
    def tick(step=1):
        nonlocal count
        count += step
        return count
    return tick

tick = make_counter()

def bump(by):
    global CALLS
    CALLS = (CALLS + by) % 40
    return CALLS

def guarded(index):
    try:
        return TABLE[index]
    except Exception:
        return -1

def swallowing(value):
    class Unreadable:
        pass
    try:
        return len(str(value)) + (value in ACTIVE)
    except:
        return 0

def clip(value, low=0, *, high=9):
    if value < low:
        return low
    return high if value > high else value

def first_multiple(value, of):
    for k in range(1, 6):
        if (value + k) % of == 0:
            return k
    return 0

def steps(start, count):
    for k in range(count):
        yield start + 2 * k
    yield from (start, 1)

def fib(n):
    return n if n < 2 else fib(n - 1) + fib(n - 2)

@functools.lru_cache
def cached(value):
    return value * value % 13

def doubling(function):
    @functools.wraps(function)
    def twice(*arguments):
        return 2 * function(*arguments)
    return twice

@doubling
def spread(a, b):
    return abs(a - b)

@contextlib.contextmanager
def noted(value):
    LOG.append(1)
    yield value + 1
    LOG.append(2)

def kind_of(value):
    match value:
        case bool():
            return 1
        case Role():
            return 2
        case int(n) if n > 2:
            return 3
        case (p, q, *rest):
            return (p + q + len(rest)) % 7
        case Point(u=0) | None:
            return 5
        case {"k": inner}:
            return inner
    return 6

def program(x, y):
"""

# I is an integer, S a small natural number, B a condition, V a variable, and O any object.
ARITHMETIC = [
    *("(I + I)", "(I - I)", "(I * S)", "(I // (S + 1))", "(I % (S + 2))", "(I // -3)", "(I % -4)"),
    *(
        "(I & I)",
        "(I | S)",
        "(I ^ I)",
        "(I >> S)",
        "(S << S)",
        "(-I)",
        "(~I)",
        "abs(I)",
        "(S ** 2)",
    ),
    *("min(I, I)", "max(I, I, S)", "(I if B else I)", "(I or I)", "(I and I)", "int(B)", "(B + B)"),
    *("divmod(I, 3)[S % 2]", "TABLE[I % 5]", "TABLE[-1 - S]", "clip(I)", "clip(I, high=S)"),
    *("sum(k * I for k in range(3))", "spread(I, I)", "Pair(I, I).right", "Point(I, v=S).v"),
    *("(lambda p, q=I: p - q)(I)", "(I + np.int64(2))", "(Role.IDLE * I)", "math.prod([S, S])"),
    *("functools.reduce(operator.add, (I, I))", "kind_of(O)", "(b := I % 9)", "meter[I]"),
]
DEMANDING = [
    *("guarded(I)", "swallowing(I)", "first_multiple(I, 3)", "sum(steps(I, S))", "fib(S)"),
    *("cached(S)", "len(str(O))", "len(f'{S:03d}{S > 1}')", "len('%r' % (O,))", "int(I / 2)"),
    *(
        "round(I * 0.3)",
        "math.isqrt(S)",
        "(I).bit_length()",
        "len(NAMES.get(S, ''))",
        "len({I, S})",
    ),
    *("sorted([I, I, S])[1]", "int(ACTIVE[S % 2])", "int(np.maximum(I, 2))", "[7, I, 9][S % 3]"),
    *("max([(I, 1), (I, 2)], key=lambda p: p[0])[1]", "len([k for k in range(4) if k < I])"),
    *("len(range(S))", "Role(S % 3).value", "(Colour.RED if B else Colour.BLUE).weight"),
    *("(I + meter)", "len(TABLE[:S])", "len([0] * S)", "TABLE.index(1, S % 3)", "pow(S, S, 7)"),
    *("sum(map(abs, (I, I)))", "len(list(filter(None, (I, S))))", "dict(zip('ab', (I, I)))['b']"),
    *("getattr(O, 'left', 3)", "int(np.uint8(3) * S)", "int(np.array([I, S]).sum())"),
]
EFFECTS = [
    *("tick()", "tick(S)", "bump(S)", "meter.next", "next(TICKETS)", "random.randrange(9)"),
    *("rng.randrange(9)", "next(source, 0)", "(items.pop() if items else 0)", "len(items)"),
    *("int(cursor[1])", "CALLS", "len(LOG)", "point.u", "slotted.n", "int(SHARED[0])"),
    *("tally[S]", "Meter(I).next", "Base.made", "int(np_rng.integers(5))"),
]
CONDITIONS = [
    *("(I < I)", "(I == I)", "(I != S)", "(I >= S)", "(0 < I <= I)", "(not I)", "(B and B)"),
    *("(B or B)", "(not B)", "(x == S)", "(y > 0)", "(I in (1, I, 4))", "(I in range(1, 6, 2))"),
    *("(I not in NAMES)", "((I, S) == (1, S))", "any(I == k for k in (1, 2))", "bool(I)"),
    *("all(I // (k + S + 1) for k in range(2))", "(B is True)", "(O is None)", "(B & B)"),
    *("isinstance(O, int)", "(type(O) is bool)", "(I in ACTIVE)", "(meter == I)", "(I in meter)"),
    *("bool(meter)", "((Role.SEND if B else Role.IDLE) is Role.SEND)", "(O == O)", "any([B, B])"),
    *("((FIRST if B else SECOND) is FIRST)", "(Pair(I, 1) < Pair(S, 2))", "bool(I < np.int64(3))"),
    *("(Point(I) == Point(S))", "(str(I) == '1')", "hasattr(O, 'real')", "(I != meter)"),
]
OBJECTS = [
    *("I", "B", "(I if B else True)", "(Role.IDLE if B else 2)", "(I, S)", "[I, S, 1]", "None"),
    *("Pair(I, 0)", "Point(S)", "{'k': I}", "(None if B else I)", "min(B, I)", "abs(B)"),
]
ASSIGNMENTS = [
    *("V = I % 97", "V = I % 97", "V += S", "V -= S", "V = (V * 3 + I) % 101", "V, V = I % 9, V"),
    *("V, *_ = I % 9, 0", "V = B", "V ^= S", "assert I < 10**6", "print('at', I, f'{S}')"),
]
MUTATIONS = [
    *(
        "items.append(I)",
        "items += [S]",
        "items[:1] = [I]",
        "cursor += (1, S)",
        "cursor[1] = I % 9",
    ),
    *("meter += I", "point.u += S", "point.seen.append(I)", "slotted.n += 1", "LOG.append(S)"),
    *("SHARED[0] += 1", "np.add(SHARED, 1, out=SHARED)", "heapq.heappush(items, S)", "add(I)"),
    *("tally[S] += 1", "random.shuffle(items)", "print(tick(), NAMES[0 * S])", "view += 1"),
    *("setattr(point, 'v', I)", "print(NAMES.get(S), meter.next)", "items.sort()", "bump(1)"),
    *("import math as m; V = m.gcd(I, 6)", "items.extend(k + S for k in (1, 2))"),
]
# A line that is just "..." stands for statements, and "...." for those of a loop.
COMPOUNDS = [
    "if B:\n ...",
    "if B:\n ...\nelse:\n ...",
    "if B:\n ...\nelif B:\n ...\nelse:\n ...",
    "for N in range(3):\n ....",
    "for N in range(2, 7, 2):\n ....",
    "for N in range(S):\n ....",
    "for N in range(S, -1, -2):\n ....\nelse:\n ...",
    "for N in reversed(range(S)):\n ....",
    "N = 0\nwhile N < S:\n N += 1\n ....",
    "for N in (S, 2):\n ....",
    "for _, N in enumerate(TABLE[:2]):\n ....",
]
RARE_COMPOUNDS = [
    "N = S\nwhile N > 0:\n N -= 2\n ....\nelse:\n ...",
    "for N in steps(S, 1):\n ....",
    "for N in source:\n ....",
    "try:\n ...\n V = 12 // (S - 1)\nexcept ZeroDivisionError:\n ...\nelse:\n ...",
    "try:\n if B:\n  raise ValueError(S)\n ...\nexcept (OSError, ValueError) as e:\n V = e.args[0]",
    "try:\n ...\nfinally:\n ...",
    "try:\n assert B\n V = TABLE[I]\nexcept BaseException:\n ...\nfinally:\n V += 1",
    "with meter as N:\n ...\n V = TABLE[S + 2]",
    "with noted(S) as N:\n ...",
    "with contextlib.suppress(KeyError):\n ...\n V = len(NAMES[S])",
    "match S:\n case 0:\n  ...\n case 1 | 3:\n  ...\n case N if B:\n  ...",
    "match (S, B):\n case (0, _):\n  ...\n case (N, True):\n  ...\n case _:\n  ...",
]
SETUP = {
    "items": "[2, 0]",
    "cursor": "np.array([0, 1])",
    "view": "cursor[1:]",
    "meter": "Meter(x)",
    "point": "Point(y)",
    "slotted": "Slotted()",
    "rng": "random.Random(3)",
    "np_rng": "np.random.default_rng(3)",
    "source": "iter([4, 1, 3])",
    "tally": "collections.defaultdict(int)",
}
SUMMARIES = {
    "items": "len(items) + sum(items)",
    "cursor": "int(cursor.sum())",
    "meter": "meter.level",
    "point": "point.u + point.v + len(point.seen)",
    "slotted": "slotted.n",
    "source": "next(source, 7)",
    "tally": "len(tally) + sum(tally.values())",
    "bump": "CALLS",
    "LOG": "len(LOG)",
    "noted": "sum(LOG)",
    "tick": "tick()",
    "TICKETS": "next(TICKETS)",
    "SHARED": "int(SHARED.sum())",
}


class Writer:
    def __init__(self, seed):
        self.random = random.Random(seed)
        # Most faults hide where nothing is unrolled, so many programs are tame.
        self.wildness = self.random.choice([0, 0.03, 0.1, 0.3])
        self.indices = []
        self.count = 0

    def pick(self, usual, *wild):
        chosen = self.random.choice(wild) if self.random.random() < self.wildness else usual
        return self.random.choice(chosen)

    def expression(self, kind, depth):
        variable = self.random.choice("abc")
        if kind == "V":
            return variable
        if kind == "S":
            return self.random.choice(
                ["x", "y", "1", "2", "(x + y)", f"({variable} % 4)"]
                + [f"({index} % 4)" for index in self.indices * 2]
            )
        if kind == "I" and (depth <= 0 or self.random.random() < 0.3):
            return self.random.choice([variable, variable, "x", "-2", "5", *self.indices])
        if kind == "B" and depth <= 0:
            return self.fill(self.random.choice(CONDITIONS[:4]), 0)
        if kind == "I":
            return self.fill(self.pick(ARITHMETIC, DEMANDING, EFFECTS), depth - 1)
        tame = CONDITIONS[:21]
        return self.fill(
            self.pick(tame, CONDITIONS) if kind == "B" else self.random.choice(OBJECTS), depth - 1
        )

    def fill(self, template, depth):
        return re.sub(r"\b[ISBVO]\b", lambda hole: self.expression(hole[0], depth), template)

    def statement(self, depth, in_loop):
        if depth > 0 and self.random.random() < 0.5:
            return self.compound(self.pick(COMPOUNDS, RARE_COMPOUNDS), depth, in_loop)
        if self.random.random() < 0.12:
            jump = self.random.choice(["break", "continue"] * 3 * in_loop + ["return I % 97"])
            return [self.fill("if B:", 1), "    " + self.fill(jump, 1)]
        return [self.fill(self.pick(ASSIGNMENTS, MUTATIONS), 2)]

    def compound(self, template, depth, in_loop):
        self.count += 1
        name, outer, lines, binds = f"i{self.count}", self.indices, [], False
        for line in template.split("\n"):
            text = line.lstrip()
            indent = "    " * (len(line) - len(text))
            if text.startswith("..."):
                self.indices = outer + [name] * binds
                for _ in range(self.random.randint(1, 2)):
                    inner = self.statement(depth - 1, in_loop or text == "....")
                    lines += [indent + each for each in inner]
                self.indices = outer
            else:
                binds = "N" in text.replace("NAMES", "")
                lines.append(indent + re.sub(r"\bN\b", name, self.fill(text, 1)))
        return lines

    def program(self):
        body = [line for _ in range(self.random.randint(2, 4)) for line in self.statement(3, False)]
        used = set(re.findall(r"\w+", " ".join(body)))
        used |= {"cursor"} if "view" in used else set()
        lines = ["a, b, c = x + 1, 2 * y, 3"]
        lines += [f"{name} = {value}" for name, value in SETUP.items() if name in used]
        if "add" in used:
            lines += ["def add(amount):", "    nonlocal c", "    c = (c + amount) % 89"]
        parts = ["a", "b", "c"]
        parts += [summary for name, summary in SUMMARIES.items() if name in used]
        lines += [*body, "total = 0"]
        lines += [f"total = (total * 31 + {part}) % 1000003" for part in parts]
        return PRELUDE + "".join(f"    {line}\n" for line in [*lines, "return total"])


def in_python(path):
    """Each node starts from the state in which the host has left things. None if one raises."""
    results = []
    for x, y in np.ndindex(GRID):
        try:
            with contextlib.redirect_stdout(io.StringIO()):
                results.append(int(runpy.run_path(path)["program"](x, y)))
        except Exception:
            return None
    return results


def in_kernel(program):
    @ttl.operation(grid=GRID)
    def record(out):
        passing = ttl.make_dataflow_buffer_like(out, shape=(1, 1))

        @ttl.datamovement()
        def move():
            x, y = ttl.node(dims=2)
            with passing.reserve() as block:
                ttl.raw_element_write(block, 0, 0, program(x, y))
                ttl.copy(block, out[x * GRID[1] + y, 0]).wait()

    out = ttnn.zeros((GRID[0] * GRID[1], 1), ttnn.int32, ttnn.ROW_MAJOR_LAYOUT)
    record(out)
    return ttnn.to_numpy(out)[:, 0].tolist()


def outcome_of(seed, folder):
    """One of "equal", "raises" and "refused". Anything else is an AssertionError."""
    path = str(Path(folder, f"program_{seed}.py"))
    Path(path).write_text(Writer(seed).program())
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", SyntaxWarning)
        warnings.simplefilter("ignore", RuntimeWarning)  # NumPy's, of its own arithmetic.
        wanted = in_python(path)
        try:
            got = in_kernel(runpy.run_path(path)["program"])
        except tilewright.Error as error:
            assert str(error).startswith(path), f"seed {seed} is refused elsewhere: {error}"
            return ("raises" if wanted is None else "refused"), str(error)
    assert got == wanted, f"{path}: the kernel gives {got}, and Python {wanted}"
    return "equal", ""


if __name__ == "__main__":
    tally = Counter()
    scratch = tempfile.mkdtemp()
    for number in range(*map(int, sys.argv[1:])):
        try:
            outcome, reason = outcome_of(number, scratch)
        except AssertionError as difference:
            outcome, reason = "wrong", str(difference)
        tally[outcome] += 1
        if outcome in ("refused", "wrong"):
            print(outcome, reason, flush=True)
    print(dict(tally))
    sys.exit(tally["wrong"] > 0)
