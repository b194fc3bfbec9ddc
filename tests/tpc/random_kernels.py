"""Seeded random TPC-C kernels, each with its meaning in NumPy.

Every piece is made twice over: as text, and as a function of the variables. Integers are unsigned
wherever C would leave overflow undefined, and floats are kept from growing, so a kernel has one
right result, to the bit.
"""

import operator
import random
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

ROWS, COLUMNS, LANES = 12, 150, 64
ARRAY = 8  # Elements of each local array.
TYPES = {"s": "unsigned", "f": "float", "u": "uint64", "v": "float64", "p": "bool64", "at": "int5"}
# How many of each there are. All live to the end, so a crowd does not fit its register file.
FEW = {"s": 5, "f": 2, "u": 4, "v": 3, "p": 2, "at": 2}
CROWDS = {"s": 44, "u": 46, "p": 19, "at": 34}
RELATIONS = {
    "==": ("eq", operator.eq),
    "!=": ("neq", operator.ne),
    "<": ("less", operator.lt),
    "<=": ("leq", operator.le),
    ">": ("grt", operator.gt),
    ">=": ("geq", operator.ge),
}
ARITHMETIC = {"+": np.add, "-": np.subtract, "*": np.multiply}
BITWISE = {"&": np.bitwise_and, "|": np.bitwise_or, "^": np.bitwise_xor}
PRAGMAS = ["unroll(2)", "unroll(3)", "loop_unroll(2)", "loop_unroll(4) pipelined", "loop_pipeline"]


class Value(NamedTuple):
    text: str
    of: Callable


@dataclass
class Statement:
    text: str  # With "@" for each of the bodies.
    run: Callable
    bodies: list = field(default_factory=list)


class Jump(Exception):
    """`break` or `continue`."""


def apply(pattern, function, *operands):
    text = pattern.format(*(operand.text for operand in operands))
    return Value(text, lambda env: function(*(operand.of(env) for operand in operands)))


def word(number):
    return np.uint32(int(number) % 2**32)


def signed(value):
    return value.astype(np.int32)


def real(value):
    value = np.asarray(value, np.float32)
    return np.where(abs(value) < 2.0**-126, np.float32(0), value)[()]


def inside(at, lanes):
    """The lanes of an access that lie in a tensor, and their elements."""
    columns = int(at[0]) + np.arange(lanes)
    kept = np.flatnonzero((columns >= 0) & (columns < COLUMNS) & (0 <= at[1] < ROWS))
    return kept, (at[1] % ROWS, columns[kept])


def load(tensor, at, lanes=LANES):
    loaded, (kept, elements) = np.zeros(lanes, tensor.dtype), inside(at, lanes)
    loaded[kept] = tensor[elements]
    return loaded


def store(tensor, at, value):
    kept, elements = inside(at, value.size)
    tensor[elements] = value.reshape(-1)[kept]


def run_all(body, env):
    for statement in body:
        statement.run(env)


def render(body, indent="  "):
    text = ""
    for statement in body:
        first, *rest = statement.text.split("@")
        text += indent + first
        for inner, after in zip(statement.bodies, rest, strict=True):
            text += f"{{\n{render(inner, indent + '  ')}{indent}}}{after}"
        text += "\n"
    return text


class RandomKernel:
    def __init__(self, seed):
        self.seed = seed
        self.rng = random.Random(seed)
        self.counts = FEW | {kind: n for kind, n in CROWDS.items() if self.rng.random() < 0.15}
        self.counters = []
        self.body = self.block(self.rng.randint(4, 9), depth=0)

    def choose(self, *makers):
        return self.rng.choice(makers)()

    def variable(self, kind):
        return self.named(f"{kind}{self.rng.randrange(self.counts[kind])}")

    def named(self, name):
        return Value(name, lambda env: env[name])

    def constant(self, *choices):
        number = self.rng.choice(choices)
        return Value(f"{number}u", lambda env: word(number))

    def either(self, table, left, right, then=lambda value: value):
        sign, function = self.rng.choice(list(table.items()))
        return apply(f"({{}} {sign} {{}})", lambda x, y: then(function(x, y)), left, right)

    def below(self, limit):
        return apply(f"({{}} % {limit}u)", lambda x: x % word(limit), self.scalar(1))

    def element(self, array):
        return apply("{}[{}]", lambda a, i: a[i].copy(), self.named(array), self.below(ARRAY))

    def scalar(self, depth=2):
        if depth == 0 or self.rng.random() < 0.2:
            counters = [lambda: apply("(unsigned){}", word, self.named(self.counters[-1]))]
            return self.choose(
                *[lambda: self.variable("s")] * 4,
                lambda: self.constant(0, 1, 2, 7, 64, 1000003, 2**31, 2**32 - 1),
                *(counters * 2 if self.counters else []),
            )
        x, y = self.scalar(depth - 1), self.scalar(depth - 1)
        shift, divisor = self.rng.randrange(32), self.rng.choice([2, 3, 7, 16, 1000])
        return self.choose(
            *[lambda: self.either(ARITHMETIC | BITWISE, x, y)] * 7,
            lambda: apply("({} << ({} & 31))", lambda x, y: x << (y & word(31)), x, y),
            lambda: apply(
                f"(unsigned)((int){{}} >> {shift})", lambda x: word(signed(x) >> shift), x
            ),
            lambda: apply(
                "(unsigned)s_i32_min({}, {})", lambda *v: word(min(map(signed, v))), x, y
            ),
            lambda: apply("({} / ({} | 1))", lambda x, y: x // (y | word(1)), x, y),
            lambda: apply(
                f"(unsigned)((int){{}} / {divisor})", lambda x: word(int(signed(x)) / divisor), x
            ),
            lambda: apply("(unsigned)(short){}", lambda x: word(x.astype(np.int16)), x),
            lambda: apply(
                "({} ? {} : {})", lambda c, x, y: x if c else y, self.test(depth - 1), x, y
            ),
            lambda: apply("(unsigned){}[1]", lambda at: word(at[1]), self.variable("at")),
            lambda: apply("(unsigned)(int){}", lambda x: word(np.rint(x)), self.variable("f")),
            lambda: self.element("words") if depth > 1 else x,
            lambda: apply(
                "s_u32_ld_g(gen_addr({1}, {0}))",
                lambda tensor, at: load(tensor, at, 1)[0],
                self.named("input"),
                self.variable("at"),
            ),
        )

    def test(self, depth=1):
        sign, (_, relation) = self.rng.choice(list(RELATIONS.items()))
        x, y = self.scalar(depth), self.scalar(depth)
        simple = [
            lambda: apply(f"({{}} {sign} {{}})", relation, x, y),
            lambda: apply(
                f"((int){{}} {sign} (int){{}})", lambda *v: relation(*map(signed, v)), x, y
            ),
            lambda: apply("(({} & 4) != 0)", lambda x: x & word(4) != 0, x),
            lambda: apply(f"({{}} {sign} {{}})", relation, self.variable("f"), self.variable("f")),
        ]
        joined = [
            lambda: apply("({} && {})", lambda p, q: p and q, self.test(0), self.test(0)),
            lambda: apply("({} || !{})", lambda p, q: p or not q, self.test(0), self.test(0)),
        ]
        return self.choose(*simple, *(joined if depth else []))

    def loaded(self, tensor, kind):
        pattern = f"v_{kind}_ld_tnsr_b({{1}}, {{0}})"
        return apply(pattern, load, self.named(tensor), self.variable("at"))

    def words(self, depth=2):
        if depth == 0 or self.rng.random() < 0.15:
            return self.choose(
                *[lambda: self.variable("u")] * 4,
                lambda: self.loaded(self.rng.choice(["input", "input", "both"]), "u32"),
            )
        x, y, shift = self.words(depth - 1), self.words(depth - 1), self.rng.randrange(32)
        operators = {"+": np.add, "-": np.subtract} | BITWISE
        flip = self.rng.randrange(2)
        return self.choose(
            *[lambda: self.either(operators, x, y)] * 4,
            lambda: self.either(operators, x, self.scalar(1)),
            lambda: apply("({} * {})", np.multiply, x, y),
            lambda: apply(f"({{}} >> {shift})", lambda x: x >> word(shift), x),
            lambda: apply("v_u32_max_b({}, {})", np.maximum, x, y),
            lambda: apply(
                "(uint64)((ushort128){} + (ushort128){})",
                lambda x, y: (x.view(np.uint16) + y.view(np.uint16)).view(np.uint32),
                x,
                y,
            ),
            lambda: apply(
                "v_u32_sel_less_u32_b({0}, {1}, {2}, {1})",
                lambda x, y, z: np.where(x < y, z, y),
                *(x, y, self.words(0)),
            ),
            lambda: apply(
                f"v_u32_add_vb({{}}, {{}}, 0, {{}}, {{}}, {flip})",
                lambda x, y, old, p: np.where(p != flip, x + y, old),
                *(x, y, self.words(0), self.lanes(0)),
            ),
            lambda: apply(
                f"v_u32_xor_b({{}}, {{}}, 0, {{}}, {{}}, {flip})",
                lambda x, y, old, p: x ^ y if p != flip else old,
                *(x, y, self.words(0), self.test(0)),
            ),
            lambda: apply(
                "v_u32_mov_dual_group_b({}, 0xffffffff, 1, 2, MkWr(1, 1), {})",
                lambda x, old: np.concatenate([old[:32], x[16:32], old[48:]]),
                x,
                y,
            ),
            lambda: apply("({} ? {} : {})", lambda c, x, y: x if c else y, self.test(0), x, y),
            lambda: self.element("vectors"),
        )

    def reals(self, depth=2):
        if depth == 0 or self.rng.random() < 0.15:
            return self.choose(
                *[lambda: self.variable("v")] * 2, lambda: self.loaded("reals", "f32")
            )
        x, y = self.reals(depth - 1), self.reals(depth - 1)
        return self.choose(
            *[lambda: self.either(ARITHMETIC, x, y, real)] * 3,
            lambda: self.either(ARITHMETIC, x, self.variable("f"), real),
            lambda: apply(
                "v_f32_mac_b({}, {}, {})",
                lambda x, y, z: real(x.astype(float) * y + z),
                *(x, y, self.reals(0)),
            ),
            lambda: apply(
                "v_f32_sub_vb({0}, {1}, 0, {0}, {2})",
                lambda x, y, p: np.where(p, real(x - y), x),
                *(x, y, self.lanes(0)),
            ),
            lambda: apply(
                "v_convert_i32_to_f32_b((int64)({} >> 24))",
                lambda x: real(x >> word(24)),
                self.words(0),
            ),
        )

    def bounded_reals(self):
        pattern = "v_f32_min_b(v_f32_max_b({}, -100.0f), 100.0f)"
        return apply(pattern, lambda x: np.clip(x, -100, 100), self.reals())

    def lanes(self, depth=1):
        if depth == 0:
            return self.variable("p")
        name, relation = self.rng.choice(list(RELATIONS.values()))
        return self.choose(
            lambda: apply(
                f"v_u32_cmp_{name}_b({{}}, {{}})", relation, self.words(1), self.words(0)
            ),
            lambda: apply(
                f"v_f32_cmp_{name}_b({{}}, {{}})", relation, self.reals(1), self.reals(0)
            ),
            lambda: self.either(BITWISE, self.lanes(0), apply("~{}", np.invert, self.lanes(0))),
        )

    def assign(self, kind, make):
        """`make` takes the variable, and gives its new value."""
        target = self.variable(kind)
        value = make(target)
        return Statement(
            f"{target.text} = {value.text};", lambda env: env.update({target.text: value.of(env)})
        )

    def effect(self, pattern, function, *operands):
        return Statement(*apply(pattern, function, *operands))

    def move_cursor(self):
        dim, step = self.rng.choice([(0, 64), (0, -3), (1, 1), (1, 1), (1, -1)])
        at, place = self.variable("at"), self.below([COLUMNS, ROWS + 1][dim])

        def moved(at):
            at[dim] += step

        def placed(at, value):
            at[dim] = value

        return self.choose(
            lambda: self.effect(f"{{}}[{dim}] += {step};", moved, at),
            lambda: self.effect(f"{{}}[{dim}] = {{}};", placed, at, place),
            lambda: self.assign("at", lambda _: apply("{}", np.copy, at)),
        )

    def simple(self):
        both, at = self.named("both"), self.variable("at")
        small = "((float)(int)({} & 63) * 0.25f - {})"
        return self.choose(
            *[lambda: self.assign("s", lambda _: self.scalar())] * 2,
            lambda: self.assign("s", lambda s: self.either(ARITHMETIC, s, self.scalar(1))),
            lambda: self.assign(
                "f",
                lambda f: apply(
                    small, lambda x, f: real(real(x & word(63)) / 4 - f), self.scalar(1), f
                ),
            ),
            *[lambda: self.assign("u", lambda _: self.words())] * 2,
            lambda: self.assign("u", lambda u: apply("{} + {}", np.add, u, self.words(1))),
            lambda: self.assign("v", lambda _: self.bounded_reals()),
            lambda: self.assign(
                "v", lambda v: apply("{} + {}", lambda x, y: real(x + y), v, self.bounded_reals())
            ),
            lambda: self.assign(
                "v",
                lambda v: apply(
                    "v_f32_mac_b({}, {}, {})",
                    lambda x, y, z: real(x.astype(float) * y + z),
                    *(self.loaded("reals", "f32"), self.loaded("reals", "f32"), v),
                ),
            ),
            lambda: self.assign("p", lambda _: self.lanes()),
            *[self.move_cursor] * 3,
            *[lambda: self.effect("v_u32_st_tnsr({1}, {0}, {2});", store, both, at, self.words())]
            * 2,
            lambda: self.effect(
                "s_u32_st_g(gen_addr({1}, {0}), {2});",
                store,
                self.named("single"),
                at,
                self.scalar(),
            ),
            lambda: self.set_element("words", self.scalar()),
            lambda: self.set_element("vectors", self.words(1)),
        )

    def set_element(self, array, value):
        operands = self.named(array), self.below(ARRAY), value
        return self.effect("{}[{}] = {};", operator.setitem, *operands)

    def branch(self, depth):
        test = self.test()
        bodies = [
            self.block(self.rng.randint(1, 3), depth + 1) for _ in range(self.rng.randint(1, 2))
        ]

        def run(env):
            run_all(bodies[0] if test.of(env) else [*bodies, []][1], env)

        return Statement(f"if ({test.text}) " + " else ".join("@" * len(bodies)), run, bodies)

    def leave(self):
        test, keyword = self.test(0), self.rng.choice(["break", "continue"])

        def run(env):
            if test.of(env):
                raise Jump(keyword)

        return Statement(f"if ({test.text}) {keyword};", run)

    def loop(self, depth):
        rng, i = self.rng, f"i{len(self.counters)}"
        most = 3 if len(self.counters) > 1 else 14
        trips = self.below(most) if rng.random() < 0.75 else self.constant(*range(most))
        first, step = rng.choice([0, 0, 0, -2, 5]), rng.choice([1, 1, 1, 2, 64, -1, -3])
        sign = rng.choice(["!=", *(["<", "<", "<="] if step > 0 else [">", ">="])])
        self.counters.append(i)
        is_innermost = rng.random() < 0.5
        body = self.block(rng.randint(1, 6), 9 if is_innermost else depth + 1)
        if rng.random() < 0.2:
            body.insert(rng.randint(0, len(body)), self.leave())
        if rng.random() < 0.6:
            at, row = (
                self.variable("at"),
                apply("(unsigned){} % 12u", lambda n: word(n) % word(12), self.named(i)),
            )
            walk = self.effect("{}[1] = {};", lambda at, row: operator.setitem(at, 1, row), at, row)
            body.insert(0, walk)
        self.counters.pop()

        def run(env):
            env[i], end = first, first + int(trips.of(env)) * step
            while RELATIONS[sign][1](env[i], end):
                try:
                    run_all(body, env)
                except Jump as jump:
                    if jump.args == ("break",):
                        break
                env[i] += step

        # A promise about the trips is often broken here, which must not change the result.
        pragma = f"\n#pragma {rng.choice(PRAGMAS)}\n" if rng.random() < 0.25 else ""
        start = f"int {i} = {first}, end = {first} + (int){trips.text} * {step}"
        return Statement(f"{pragma}for ({start}; {i} {sign} end; {i} += {step}) @", run, [body])

    def block(self, length, depth):
        nested = [lambda: self.loop(depth)] * 2 + [lambda: self.branch(depth)]
        odds = [3, 6, 9, 12, 12][depth : depth + 1]
        makers = [*nested, *[self.simple] * odds[0]] if odds else [self.simple]
        return [self.choose(*makers) for _ in range(length)]

    def variables(self):
        return [
            (kind, n, f"{kind}{n}") for kind, count in self.counts.items() for n in range(count)
        ]

    def source(self):
        starts = {
            "s": "s_u32_ld_g(gen_addr(place({0}, 1), input)) ^ key",
            "f": "s_f32_ld_g(gen_addr(place({0}, 2), reals))",
            "u": "v_u32_ld_tnsr_b(place({0}, 3), input)",
            "v": "v_f32_ld_tnsr_b(place({0}, 4), reals)",
            "p": "v_f32_cmp_less_b(v_f32_ld_tnsr_b(place({0}, 5), reals), 0.0f)",
            "at": "place({0}, (key + {0}) % 12u)",
        }
        ends = {
            "s": "v_u32_st_tnsr(place(0, {0}), results, {1})",
            "f": "v_f32_st_tnsr(place(0, {0}), results, {1} + 0.0f)",
            "u": "v_u32_st_tnsr(place(0, {0}), results, {1})",
            "v": "v_f32_st_tnsr(place(0, {0}), results, {1} + 0.0f)",
            "p": "v_u32_st_tnsr(place(0, {0}), results, v_u32_mov_vb(1, 0, 0, {1}))",
            "at": "v_u32_st_tnsr(place(0, {0}), results, {1}[0] * 1000 + {1}[1])",
        }
        lines = [f"{TYPES[k]} {name} = {starts[k].format(n)};" for k, n, name in self.variables()]
        lines += [f"for (int i = 0; i < {ARRAY}; i++) words[i] = s0 + i, vectors[i] = u0 + i;"]
        last = [f"{ends[k].format(i, name)};" for i, (k, _, name) in enumerate(self.variables())]
        before, after = ("".join(f"  {line}\n" for line in part) for part in (lines, last))
        return (
            f"__local__ unsigned words[{ARRAY}];\n__local__ uint64 vectors[{ARRAY}];\n"
            "int5 place(int column, int row) { int5 at = {column, row, 0, 0, 0}; return at; }\n"
            "void main(tensor input, tensor reals, tensor both, tensor single, tensor results,\n"
            f"          unsigned key) {{\n{before}{render(self.body)}{after}}}\n"
        )

    def arguments(self, key):
        rng = np.random.default_rng([self.seed, key])
        words, both = rng.integers(0, 2**32, (2, ROWS, COLUMNS), np.uint32)
        reals = rng.uniform(-2, 2, (ROWS, COLUMNS)).astype(np.float32)
        results = np.zeros((len(self.variables()), LANES), np.uint32)
        return [words, reals, both, np.zeros_like(both), results, key]

    def evaluate(self, key):
        """The arguments as the kernel must leave them."""
        arguments = words, reals, both, single, results, _ = self.arguments(key)
        starts = {
            "s": lambda n: words[1, n] ^ word(key),
            "f": lambda n: reals[2, n],
            "u": lambda n: words[3, n : n + LANES],
            "v": lambda n: reals[4, n : n + LANES],
            "p": lambda n: reals[5, n : n + LANES] < 0,
            "at": lambda n: np.array([n, (key + n) % 12]),
        }
        env = {name: starts[kind](n) for kind, n, name in self.variables()}
        steps = np.arange(ARRAY, dtype=np.uint32)
        env |= {"words": env["s0"] + steps, "vectors": env["u0"] + steps[:, None]}
        env |= {"input": words, "reals": reals, "both": both, "single": single}
        with np.errstate(over="ignore", under="ignore"):
            run_all(self.body, env)
        for row, (kind, _, name) in zip(results, self.variables(), strict=True):
            if kind in "fv":  # Adding zero makes both zeros alike.
                row.view(np.float32)[:] = env[name] + np.float32(0)
            else:
                row[:] = word(env[name] @ [1000, 1]) if kind == "at" else env[name]
        return arguments
