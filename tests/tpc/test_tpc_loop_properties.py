"""Seeded loops that strain the pipeliner and the allocator: every form of loop header, recurrences,
tuples, predicates, accesses that depend on earlier iterations, and more values than registers.

Each statement is valid both as TPC-C and as Python, so Python itself gives the expected result.
"""

import os
import random

import numpy as np
import pytest

import tilewright
from object_checker import listing_of, violations
from tilewright import tpc
from tpc_c_harness import succeed
from tpc_harness import MARCHES, from_text

ROWS, LANES, TABLE = 24, 64, 8
SEEDS = int(os.environ.get("TILEWRIGHT_TEST_SEEDS", 24))

MACROS = """
#define AT(x, y) (int5){x, y, 0, 0, 0}
#define LOAD(t, y) v_i32_ld_tnsr_b(AT(0, y), t)
#define STORE(t, y, v) v_i32_st_tnsr(AT(0, y), t, v)
#define STORE_IF(t, y, v, p) v_i32_st_tnsr(AT(0, y), t, v, 0, p)
#define PEEK(t, x, y) s_i32_ld_g(gen_addr(AT(x, y), t))
#define POKE(t, x, y, s) s_i32_st_g(gen_addr(AT(x, y), t), s)
#define PEEK_EITHER(p, t, u, x) \\
  s_i32_ld_g((p) ? gen_addr(AT(x, 0), t) : gen_addr(AT(x, 1), u))
#define SPLAT(s) (int64)(s)
#define ADD(a, b) v_i32_add_b(a, b)
#define MAX(a, b) v_i32_max_b(a, b)
#define ADD_IF(a, b, old, p) v_i32_add_b(a, b, 0, old, p)
#define SUB_WHERE(a, b, old, m) v_i32_sub_vb(a, b, 0, old, m)
#define LESS(a, b) v_i32_cmp_less_b(a, b)
#define SELECT(a, b, c, d) v_i32_sel_less_i32_b(a, b, c, d)
#define SELECT2(a, b, c, d, n) v_i32_sel2_less_i32_b(a, b, c, d).n
#define REAL(v) v_convert_i32_to_f32_b((v) & 255, SW_RHNE)
#define MAC(a, b, c) v_convert_f32_to_i32_b(v_f32_mac_b(REAL(a), REAL(b), REAL(c)), SW_RHNE)
#define WIDE_MAC(w, a, b) v_i16_mac_b((short128)((a) & 255), (short128)((b) & 255), w)
#define CHOOSE(p, a, b) ((p) ? (a) : (b))
#define WRAP(s) ((s) & 0xffff)
"""


class Wide:
    def __init__(self, v1, v2):
        self.v1, self.v2 = v1, v2


def load(tensor, row):
    return tensor[row].copy() if 0 <= row < len(tensor) else np.zeros(LANES, np.int32)


def store(tensor, row, vector, predicate=True):
    if predicate and 0 <= row < len(tensor):
        tensor[row] = vector


MODEL = {
    "LOAD": load,
    "STORE": store,
    "STORE_IF": store,
    "PEEK": lambda t, x, y: int(t[y, x]),
    "POKE": lambda t, x, y, s: t.__setitem__((y, x), s),
    "PEEK_EITHER": lambda p, t, u, x: int(t[0, x] if p else u[1, x]),
    "SPLAT": lambda s: np.full(LANES, s, np.int32),
    "ADD": np.add,
    "MAX": np.maximum,
    "ADD_IF": lambda a, b, old, p: np.add(a, b) if p else old,
    "SUB_WHERE": lambda a, b, old, m: np.where(m, a - b, old),
    "LESS": np.less,
    "SELECT": lambda a, b, c, d: np.where(a < b, c, d),
    "SELECT2": lambda a, b, c, d, n: np.where(a < b, *((c, d) if n == "first" else (a, b))),
    "MAC": lambda a, b, c: (a & 255) * (b & 255) + (c & 255),
    "WIDE_MAC": lambda w, a, b: Wide(w.v1 + (a & 255) * (b & 255), w.v2),
    "CHOOSE": lambda p, a, b: a if p else b,
    "WRAP": lambda s: s & 0xFFFF,
    "first": "first",
    "second": "second",
    "Wide": Wide,
}

# A loop in C, and the values that it gives its counter.
HEADERS = [
    ("for (int {i} = 0; {i} < {n}; {i}++)", "range({n})"),
    ("for (int {i} = 0; {i} < {n}; {i}++)", "range({n})"),
    ("for (int {i} = -2; {i} <= {n}; {i} += 3)", "range(-2, {n} + 1, 3)"),
    ("for (int {i} = {n}; {i} > 0; {i}--)", "range({n}, 0, -1)"),
    ("for (int {i} = {n}; {i} >= m; {i} -= 2)", "range({n}, m - 1, -2)"),
    ("for (int {i} = m; {i} + 1 < {n}; {i} += 2)", "range(m, {n} - 1, 2)"),
    ("for (int {i} = 0; {i} != {n}; {i}++)", "range({n})"),
    ("for (int {i} = 0; (unsigned){i} < (unsigned){n}; {i}++)", "range({n})"),
    ("for (int {i} = 0; {i} < {n}; {i} += m + 1)", "range(0, {n}, m + 1)"),
    ("for (int {i} = 0; {i} < 19; {i}++)", "range(19)"),
    ("do", "range(max({n}, 1))"),
]


class Program:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.c, self.python = [], []
        self.depth = 1
        self.counters = []
        self.loops = 0
        crowded = self.random.choice(["", "", "", "v", "s", "m"])
        count = {kind: self.random.randint(2, 5) for kind in "vsm"} | {"w": 2}
        count |= {crowded: {"v": 46, "s": 38, "m": 18}[crowded]} if crowded else {}
        self.names = {kind: [f"{kind}_{i}" for i in range(n)] for kind, n in count.items()}
        self.declare()
        for _ in range(self.random.randint(1, 2)):
            self.loop(self.random.choice([1, 1, 1, 2, 2, 3, 5]))
        self.report()

    def line(self, c, python=None):
        self.c.append("  " * self.depth + c)
        self.python.append("  " * self.depth + (c if python is None else python))

    def declare(self):
        def define(c_type, name, value):
            self.line(f"{c_type} {name} = {value};", f"{name} = {value}")

        for row, name in enumerate(self.names["v"]):
            define("int64", name, f"LOAD(source, {row % ROWS}) + {row}")
        for column, name in enumerate(self.names["s"]):
            define("int", name, f"PEEK(source, {column}, 2)")
        for row, name in enumerate(self.names["m"]):
            define("bool64", name, f"LESS(v_0, LOAD(source, {row + 1}))")
        for name in self.names["w"]:
            self.line(f"int128 {name} = {{v_0, v_1}};", f"{name} = Wide(v_0, v_1)")
        for k in range(TABLE):
            self.line(f"words[{k}] = {k}; vectors[{k}] = v_1;")

    def report(self):
        kept = {kind: [n for n in names if self.random.random() < 0.8]
                for kind, names in self.names.items()}  # fmt: skip
        results = kept["v"] + [f"SPLAT({s})" for s in kept["s"]]
        results += [f"SUB_WHERE(v_0, 1, v_0, {m})" for m in kept["m"]]
        results += [f"{w}.{field}" for w in kept["w"] for field in ("v1", "v2")]
        results += [f"vectors[{k}] + words[{k}]" for k in range(TABLE)]
        for row, result in enumerate(results):
            self.line(f"STORE(results, {row}, {result});")

    def loop(self, levels):
        self.loops += 1
        header, steps = self.random.choice(HEADERS)
        names = {"i": f"i{self.loops}", "n": "n" if levels == 1 else "m"}
        if levels > 1 and "19" in header:
            header, steps = HEADERS[0]
        if header == "do":
            self.line(f"int {names['i']} = 0;", "pass")
        if self.random.random() < 0.2:
            self.line(f"#pragma loop_unroll({self.random.choice([2, 3, 4])}) pipelined", "pass")
        self.line(header.format(**names) + " {", f"for {names['i']} in {steps.format(**names)}:")
        self.depth += 1
        self.counters.append(names["i"])
        self.statements(self.random.choice([1, 2, 4, 8, 20]) if levels == 1 else 1)
        if levels > 1:
            self.loop(levels - 1)
            self.statements(self.random.randint(0, 1))
        if self.random.random() < 0.08:
            condition = f"({self.scalar()} & 7) == 0"
            self.line(f"if ({condition}) break;", f"if {condition}: break")
        self.counters.pop()
        self.depth -= 1
        self.line("}} while (++{i} < {n});".format(**names) if header == "do" else "}", "pass")

    def pick(self, kind):
        return self.random.choice(self.names[kind])

    def scalar(self):
        return self.random.choice(
            [self.pick("s"), self.pick("s"), self.counters[-1], *self.counters]
        )

    def row(self):
        i, k = self.counters[-1], self.random.randint(-2, 3)
        rows = [i, i, f"{i} + {k}", f"{i} + {k}", f"2 * {i} + {k}", f"{self.counters[0]} + {i}"]
        return self.random.choice([*rows, f"{k}", f"{self.pick('s')} & 15", self.pick("s")])

    def condition(self):
        return f"({self.scalar()} & {self.random.choice([1, 2, 6])}) != 0"

    def vector(self, depth=2):
        if depth == 0 or self.random.random() < 0.25:
            tensor = self.random.choice(["source", "source", "shared"])
            leaves = [f"LOAD({tensor}, {self.row()})"] * 3 + [self.pick("v")] * 5
            others = [f"SPLAT({self.scalar()})", "SPLAT(7)", f"{self.pick('w')}.v1"]
            return self.random.choice([*leaves, *others, f"vectors[{self.scalar()} & 7]"])
        a, b, c, d = (self.vector(depth - 1) for _ in range(4))
        return self.random.choice(
            [
                f"ADD({a}, {b})",
                f"({a} ^ {b})",
                f"MAX({a}, {b})",
                f"MAC({a}, {b}, {c})",
                f"ADD_IF({a}, {b}, {c}, {self.condition()})",
                f"SUB_WHERE({a}, {b}, {c}, {self.pick('m')})",
                f"SELECT({a}, {b}, {c}, {d})",
                f"SELECT2({a}, {b}, {c}, {d}, {self.random.choice(['first', 'second'])})",
                f"CHOOSE({self.condition()}, {a}, {b})",
            ]
        )

    def statements(self, count):
        for _ in range(count):
            if self.random.random() < 0.12 and self.depth < 8:
                self.branch()
            else:
                self.line(self.statement() + ";")

    def branch(self):
        condition = self.condition()
        arms = [(f"if ({condition}) {{", f"if {condition}:"), ("else {", "else:")]
        for c, python in arms[: self.random.randint(1, 2)]:
            self.line(c, python)
            self.depth += 1
            self.statements(self.random.choice([1, 1, 2, 5]))
            self.line("}", "pass")
            self.depth -= 1

    def statement(self):
        v, s, w, i = self.pick("v"), self.pick("s"), self.pick("w"), self.counters[-1]
        tensor = self.random.choice(["target", "shared"])
        return self.random.choice(
            [
                f"{v} = {self.vector()}",
                f"{v} = ADD({v}, {self.vector(1)})",
                f"{v} = ADD_IF({v}, {self.vector(0)}, {v}, {self.condition()})",
                f"{v} = SUB_WHERE({v}, {self.vector(0)}, {v}, {self.pick('m')})",
                f"{v} = {self.pick('v')}",
                f"{w} = WIDE_MAC({self.random.choice([w, w, self.pick('w')])}, "
                f"{v}, {self.vector(0)})",
                f"{self.pick('m')} = LESS({v}, {self.vector(1)})",
                f"STORE({tensor}, {self.row()}, {self.vector()})",
                f"STORE({tensor}, {self.row()}, {self.vector(1)})",
                f"STORE_IF({tensor}, {self.row()}, {v}, {self.condition()})",
                f"{s} = {s} + {self.random.randint(-2, 3)}",
                f"{s} = {self.scalar()}",
                f"{s} = WRAP({s} * 3 + {self.scalar()})",
                f"{s} = WRAP({s} + PEEK(source, {i} & 63, {self.scalar()} & 15))",
                f"{s} = PEEK_EITHER({self.condition()}, source, numbers, {i} & 7)",
                f"POKE(numbers, {self.scalar()} & 7, 1, {s})",
                f"words[{self.scalar()} & 7] += 1",
                f"{s} = words[{self.scalar()} & 7]",
                f"vectors[{self.scalar()} & 7] = {self.vector(1)}",
            ]
        )

    PARAMETERS = ("source", "shared", "target", "numbers", "results")

    def source(self):
        tensors = ", ".join(f"tensor {name}" for name in self.PARAMETERS)
        body = "\n".join(self.c).replace("first)", "v1)").replace("second)", "v2)")
        arrays = f"int words[{TABLE}];\nint64 vectors[{TABLE}];\n"
        return f"{MACROS}{arrays}void main({tensors}, int n, int m) {{\n{body}\n}}\n"

    def evaluate(self, *args):
        scope = MODEL | {"words": [0] * TABLE, "vectors": [None] * TABLE}
        exec(f"def main({', '.join(self.PARAMETERS)}, n, m):\n" + "\n".join(self.python), scope)
        scope["main"](*args)


def fresh_tensors():
    numbers = np.random.RandomState(5).randint(-99, 100, (4, ROWS, LANES)).astype(np.int32)
    return [*(part.copy() for part in numbers), np.zeros((100, LANES), np.int32)]


@pytest.mark.parametrize("seed", range(SEEDS))
def test_random_loops_match_their_evaluation(seed, tmp_path):
    program = Program(seed)
    source, target = tmp_path / "loops.c", tmp_path / "loops.o"
    source.write_text(program.source())
    march = MARCHES[seed % len(MARCHES)]
    for level in ("-O2", ("-O0", "-O1")[seed // 2 % 2]):
        succeed(f"-march={march}", level, "-w", source, "-o", target)
        assert violations(listing_of(target)) == [], level
        kernel = tpc.load(target)
        for n, m in [(0, 0), (1, 1), (2, 2), (3, 1), (4, 2), (5, 1), (7, 1), (12, 2), (23, 1)]:
            got, want = fresh_tensors(), fresh_tensors()
            with tilewright.checks(tpc_fence="off"):  # The model has every load see every store.
                kernel.run(*got, n, m, index_space=(1,))
            program.evaluate(*want, n, m)
            for name, x, y in zip(program.PARAMETERS, got, want, strict=True):
                np.testing.assert_array_equal(x, y, f"{name} at {level} with n={n}, m={m}")


@pytest.mark.parametrize("seed", range(SEEDS // 2))
def test_overlapping_arguments_give_the_sources_result_or_one_verdict_at_every_level(seed):
    program = Program(seed)
    kernels = [
        from_text(program.source(), "gaudi", ".c", [level, "-w"]) for level in ("-O0", "-O2")
    ]
    for n, shift in [(1, 0), (2, 1), (3, 0), (3, 5), (5, 2), (7, 0), (12, 9)]:
        got, again, want = (overlapping_tensors(shift) for _ in range(3))
        verdicts = [verdict_of(*run, n, 1) for run in zip(kernels, (again, got), strict=True)]
        assert verdicts[0] == verdicts[1], f"n={n}, shift={shift}"
        if verdicts[1] is None:
            program.evaluate(*want, n, 1)
            np.testing.assert_equal(got, want)


def overlapping_tensors(shift):
    source, shared, target, numbers, results = fresh_tensors()
    both = np.concatenate([source, target])
    return [both[shift : shift + ROWS], shared, both[:ROWS], numbers, results]


def verdict_of(kernel, tensors, *scalars):
    try:
        with tilewright.checks(tpc_fence="off"):
            kernel.run(*tensors, *scalars)
    except tilewright.Error as error:
        return error.check
    return None
