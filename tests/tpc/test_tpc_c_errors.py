"""What TPC-C forbids is an error with a caret, and no input brings the compiler down."""

import random
import re

import pytest

from tilewright import Error
from tpc_c_harness import clang, kernel_of
from tpc_harness import KERNELS

START = """struct S { int x; };
void main(tensor t, int n, float f) {
  int5 at = n; float64 v = f; int64 w = n; short128 h = 1; bool64 p = v_f32_cmp_eq_b(v, v);
  __global int *g = gen_addr(at, t), *k = g;
"""

# A statement, in which the caret belongs after the ^, and words of the message.
STATEMENTS = [
    ("void (*^call)(void);", "pointers to function"),
    ("^missing(1);", "undeclared function 'missing'"),
    ("^v_f32_ad_b(v, v);", "did you mean 'v_f32_add_b'"),
    ("^v_i8_mul_b(0, 0);", "needs -march=goya"),
    ("^v_f32_add_b(v);", "declared as float64 v_f32_add_b(float64 a, float64 b, int switches=0"),
    ("^v_f32_add_b(v, w);", "from 'int64'"),
    ("^int32_t x;", "write 'int'"),
    ("^double x;", "double is not supported"),
    ("n = (^long long)f;", "long long is not supported"),
    ("int ^x[n];", "variable length arrays"),
    ("short ^x[2];", "shorter than 32 bits"),
    ("struct ^T { char a; int b; };", "shorter than 32 bits"),
    ("struct T { int a; float64 ^b; };", "different memories"),
    ("f = ^v[1];", "access to elements of type 'float64'"),
    ("f = ^v.x;", "access to elements"),
    ("float64 x = {^1};", "omit the braces"),
    ("h = h ^* h;", "multiplication is not supported"),
    ("h ^*= 3;", "multiplication is not supported"),
    ("f = *^(float *)&v;", "different memories"),
    ("v ^= w;", "incompatible type"),
    ("bf16 x = f; x = x ^/ x;", "only by a constant"),
    ("at[^n] = 1;", "constant integer expression"),
    ("at[^5] = 1;", "out of range"),
    ("at = at ^<< 1;", "not supported for int5"),
    ("at = at ^&& at;", "not supported for int5"),
    ("p = p ^+ p;", "not allowed on 'bool256'"),
    ("p = ^-p;", "not allowed on 'bool256'"),
    ("p^++;", "not allowed on 'bool256'"),
    ("(void)(p ^< p);", "not allowed on 'bool256'"),
    ("w = ^(int64)p;", "invalid conversion"),
    ("g^++;", "global pointer"),
    ("n = ^g[1];", "global pointer"),
    ("n = g ^== k;", "global pointer"),
    ("g ^= k;", "global pointer"),
    ("n = ^(int)g;", "global pointer"),
    ("s_i32_st_g(^(__global int *)n, 1);", "global pointer"),
    ("static __global int ^x;", "global address space"),
    ("static __global int *^x;", "static variables of global pointer type"),
    ("__global int *^x[2];", "arrays of global pointers"),
    ("__global int **^x;", "pointers to global pointers"),
    ("struct T { __global int *^x; };", "fields cannot be global pointers"),
    ("__global struct S *^x;", "may point to"),
    ("*(__global float64 *)g ^= v;", "one element of a tensor"),
    ("*g = ^s_i32_add(n, n, n);", "'switches' to 's_i32_add' must be a constant integer"),
    ("*g = ^s_f32_mac(f, f, f, SW_SAT);", "does not apply to 's_f32_mac'"),
    ("*g = ^s_i32_ld_g(gen_addr(at, 0), SW_RZ * n);", "must be a constant integer"),
    ("s_i32_st_g(^gen_addr(at, n), 1);", "must be a constant: a tensor parameter"),
    ("*g = ^get_dim_size(t, 5);", "must be from 0 to 4"),
    ("v_f32_st_tnsr(at, t, ^v_f32_mov_dual_group_b(v, 1, 4, 0, 0, v));", "must be from 0 to 3"),
    ("*g = ^n * 3000000001 >> 33;", "more than 32 bits"),
    ("int helper(int); *g = ^helper(n);", "'helper' is declared but not defined"),
    ("extern int x; *g = ^x;", "'x' is declared but not defined"),
    ("^main(t, n, f);", "recursive call of 'main'"),
    ('printf("%d %d", n, ^n);', "at most one value"),
    ('printf("%f", ^v);', "one lane of a vector"),
    ('const char *s = "x"; printf(^s);', "string literal"),
    ('^asm("add.i32 S1, S2, S3");', "the register S2 is named"),
    ("#pragma loop_unroll(^0)\nwhile (n--);", "must be positive"),
    ("#pragma loop_unroll(2) ^quickly\nwhile (n--);", "expected 'pipelined' or 'taken'"),
    ("#pragma tpc_printf(^maybe)", "'enable' or 'disable'"),
]


def assert_error(marked, words, *options):
    before, after = marked.split("^", 1)
    line, column = before.count("\n") + 1, len(before.rsplit("\n")[-1]) + 1
    with pytest.raises(Error) as raised:
        kernel_of(before + after, "gaudi", "-w", *options)
    text = str(raised.value)
    assert re.search(rf"kernel\.c:{line}:{column}: error: .*\n.*\n +\| +\^", text), text
    assert words in text


@pytest.mark.parametrize("statement, words", STATEMENTS)
def test_statement_is_refused(statement, words):
    assert_error(f"{START}{statement}\n}}", words)


@pytest.mark.parametrize(
    "text, words",
    [
        ("^void other() {}", "entry function 'main' is not defined"),
        ("inline void ^main() {}", "not allowed to be declared inline"),
        ("void main(int *^p) {}", "parameter 'p' of entry function has wrong type"),
        ("void main(float64 ^v) {}", "has wrong type"),
        ("void main(e_negation ^e) {}", "has wrong type"),
        ("int ^sum(int n, ...); void main() {}", "variadic functions"),
        ("void main(tensor a, tensor b, tensor ^c) {}", "too many tensors"),
        ('_Pragma("tpc_printf(enable)") void ^main(tensor a, tensor b) { printf(""); }', "printf"),
    ],
)
def test_function_is_refused(text, words):
    assert_error(text, words, "-max-tensors", "2")


@pytest.mark.parametrize(
    "text, words",
    [
        ("struct A { virtual void f(); }; void main() {}", "virtual functions"),
        ("void main() { new int; }", "no heap"),
        ("void main() { throw 1; }", "exceptions disabled"),
        ("template <class V> V f(V v) { return v * v; } void main() { f(char256(1)); }", "multipl"),
    ],
)
def test_cxx_is_restricted_too(text, words):
    with pytest.raises(Error, match=words):
        kernel_of(text, suffix=".cpp")


def test_the_program_prints_clangs_own_rendering_and_writes_nothing(tmp_path):
    (tmp_path / "bad.h").write_text(
        "#define LANE(v) v[0]\nfloat f(float64 v) { return LANE(v); }\n"
    )
    (tmp_path / "k.c").write_text('#include "bad.h"\nvoid main() { bfloat128 x; }\n')
    done = clang("-c", "k.c", cwd=tmp_path)
    assert done.returncode == 1
    for words in [
        "In file included from k.c:1",
        "expanded from macro 'LANE'",
        "needs -march=gaudi",
    ]:
        assert words in done.stderr
    assert not (tmp_path / "k.o").exists()


def doubling(count):
    calls = "".join(f"int f{n + 1}(int x) {{ return f{n}(f{n}(x)); }}\n" for n in range(count))
    return (
        f"int f0(int x) {{ return x * x; }}\n{calls}void main(int n) {{ *(int *)0 = f{count}(n); }}"
    )


@pytest.mark.parametrize(
    "text, words",
    [
        ("void main() { int x = " + "(" * 50_000 + "1; }", "nest"),
        ("void main(int x) { x = " + "x + " * 50_000 + "1; }", "operators"),
        ("#define A(x) x x\nvoid main() {" + "A(" * 40 + ";" + ")" * 40 + "}", "tokens"),
        ("#include __FILE__\n#include __FILE__", "nested too deeply"),
        (doubling(40), "inlined, the kernel has more than"),
        ("int big[100000000]; void main(int n) { *(int *)0 = big[n]; }", "local memory"),
        ("void main(int n) { int x[9999999] = {0}; *(int *)0 = x[n]; }", "local memory"),
        ("\0\1\2" * 9, "error"),
    ],
    ids=[
        "brackets",
        "operators",
        "macros",
        "includes",
        "inlining",
        "variable",
        "clearing",
        "bytes",
    ],
)
def test_input_past_a_limit_is_refused(tmp_path, text, words):
    (tmp_path / "k.c").write_text(text)
    done = clang("-c", "k.c", cwd=tmp_path)
    assert done.returncode == 1
    assert words in done.stderr


def test_a_damaged_kernel_compiles_or_is_refused():
    rng = random.Random(6)
    sources = [re.sub("//.*", "", path.read_text()) for path in sorted(KERNELS.glob("*.c"))]
    outcomes = set()
    for _ in range(120):
        words = re.split(r"(\w+|[-+*/<>=&|]+)", rng.choice(sources))
        for _ in range(rng.randint(1, 2)):
            words[rng.randrange(1, len(words), 2)] = words[rng.randrange(1, len(words), 2)]
        try:
            kernel_of("".join(words), "gaudi", "-w", "-O1")
            outcomes.add("compiled")
        except Error as error:
            assert re.search(r"kernel\.c:\d+:\d+: error: ", str(error))
            outcomes.add("refused")
    assert outcomes == {"compiled", "refused"}
