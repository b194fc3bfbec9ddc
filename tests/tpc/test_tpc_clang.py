"""Each option of tpc-clang has its effect."""

import re
from pathlib import Path

import numpy as np
import pytest

from tilewright import tpc
from tpc_c_harness import clang, succeed
from tpc_harness import KERNELS, MARCHES, check_case

ADD = KERNELS / "add_f32.c"


def listing(text, *options):
    return succeed("-S", "-o", "-", *options, "-", input=text).stdout


def bundles(text):
    return [line for line in text.splitlines() if ";" in line or line.lstrip().startswith("loop")]


def test_outputs_are_named_after_the_source(tmp_path):
    for options in [["-c"], ["-S"], ["-S", "-emit-llvm"], ["-fsyntax-only"]]:
        done = succeed(*options, ADD, cwd=tmp_path)
        assert done.stdout == done.stderr == ""
    assert {path.suffix for path in tmp_path.iterdir()} == {".o", ".s", ".ll"}
    assert "fadd <64 x float>" in (tmp_path / "add_f32.ll").read_text()
    check_case(tpc.load(tmp_path / "add_f32.o"), "add_f32")


@pytest.mark.parametrize("march", MARCHES)
def test_assembly_and_preprocessed_source_give_the_same_code(tmp_path, march):
    source, options = KERNELS / "traced_scale_f32.c", {"cwd": tmp_path}
    succeed(f"-march={march}", "-E", source, "-o", "k.i", **options)
    succeed(f"-march={march}", "-S", source, "-o", "k.s", **options)
    texts = [
        bundles(succeed(f"-march={march}", "-S", name, "-o", "-", **options).stdout)
        for name in (source, "k.i", "k.s")
    ]
    assert texts[0] == texts[1] == texts[2]
    succeed(f"-march={march}", "-c", "k.s", **options)
    check_case(tpc.load(tmp_path / "k.o"), "traced_scale_f32")


def test_the_same_source_gives_the_same_bytes(tmp_path):
    for name in ("first.o", "second.o"):
        succeed("-march=gaudi", "-c", KERNELS / "softmax_f32.c", "-o", tmp_path / name)
    assert (tmp_path / "first.o").read_bytes() == (tmp_path / "second.o").read_bytes()


def test_levels():
    plain, bundled, best = (bundles(listing(ADD.read_text(), f"-O{level}")) for level in range(3))
    busy = [index for index, line in enumerate(plain) if line.count("nop") < 4]
    assert min(np.diff(busy)) == 7
    assert all(plain[index].count("nop") == 3 or "halt" in plain[index] for index in busy)
    assert not any("loop" in line for line in plain + bundled)
    assert any("loop" in line for line in best)
    assert best == bundles(listing(ADD.read_text()))


@pytest.mark.parametrize(
    "options, want",
    [
        ([], "1 1 __gaudi__ 8 8 1024 81920"),
        (["-march=gaudi"], "1 __goya__ 1 16 16 1024 81920"),
        (["-mcpu=gaudi", "-max-tensors", "3"], "1 __goya__ 1 3 3 1024 81920"),
    ],
)
def test_macros(options, want):
    text = """
    #if __HABANA_TOOL_VERSION == VERSION2DEC(0, 13, 0)
    #if __TPC_DROP_VERSION == VERSION2DEC(47, 0, 0)
    __TPC__ __goya__ __gaudi__ MAX_TENSORS __X_TENSORS MAX_SLM MAX_VLM
    #endif
    #endif"""
    assert succeed("-E", "-P", *options, "-", input=text).stdout.strip() == want


def test_headers_macros_and_dependencies_with_awkward_text(tmp_path):
    (tmp_path / "my headers").mkdir()
    (tmp_path / "my headers/é.h").write_bytes(b"\xef\xbb\xbf#define VALUE (BASE + 2)\r\n")
    (tmp_path / "a k.c").write_bytes(
        '\ufeff#include "é.h"\r\n#include <tpc-intrinsics.h>\r\n#pragma index_space(t)("1")\r\n'
        "void start(tensor t) {\ts_i32_st_g(gen_addr(0, t), VALUE); } // ü\r\n".encode()
    )
    options = ["-I", "my headers", "-DBASE=40", "-main-function", "start", "-Wall", "-Werror"]
    succeed(*options, "-MD", "-c", "a k.c", "-o", "out.o", cwd=tmp_path)
    assert (tmp_path / "out.d").read_text() == "out.o: a\\ k.c my\\ headers/é.h\n"
    out = np.zeros(1, np.int32)
    tpc.load(tmp_path / "out.o").run(out, index_space=(1,))
    assert out[0] == 42


def test_warnings():
    text = "void main(float x) { int unused, n = x; *(int *)0 = n; }"
    said = succeed("-fsyntax-only", "-", input=text).stderr
    assert "[-Wfloat-conversion]" in said and "unused" not in said.splitlines()[0]
    assert "[-Wunused-variable]" in succeed("-Wall", "-fsyntax-only", "-", input=text).stderr
    assert clang("-Werror", "-fsyntax-only", "-", input=text).returncode == 1
    assert succeed("-w", "-fsyntax-only", "-", input=text).stderr == ""


def lookups(*tables):
    calls = " + ".join(f"v_f32_lookup(*(uint64 *)0, {table}, 0, 0)" for table in tables)
    return f"void main(tensor t) {{ v_f32_st_tnsr(0, t, {calls}); }}"


@pytest.mark.parametrize(
    "march, fitting, overflowing",
    [("gaudi", (128, 129), (128, 129, 130)), ("goya", (16, 17), (0, 1)), ("goya", (32,), (32, 16))],
)
def test_warning_of_the_lookup_cache(march, fitting, overflowing):
    def said(tables, *options):
        return succeed(f"-march={march}", *options, "-S", "-", input=lookups(*tables)).stderr

    assert "warning: the kernel's" in said(overflowing)
    assert said(fitting) == said(overflowing, "-disable-lut-warn") == ""


def array_of(kind, count, more=""):
    return f"""__local {kind} x[{count}];
    void main(tensor t, int n) {{ x[n] = n; *({kind} *)0 = x[n + n]; {more} }}"""


@pytest.mark.parametrize(
    "text, refusing, allowing",
    [
        (array_of("int", 257), [], ["-slm", "2"]),
        (array_of("float64", 321), [], ["-vlm", "81"]),
        (array_of("float64", 5), ["-vlm", "1"], []),
        (
            array_of("float64", 65, "v_f32_st_tnsr(0, t, v_f32_lookup(n, 0, 0, 0));"),
            [],
            ["-vlm=80"],
        ),
        ((KERNELS / "fir48_f32.c").read_text(), ["-spill-vlm", "0"], []),
    ],
    ids=["slm", "vlm", "less vlm", "lookup", "spills"],
)
def test_limits_of_local_memory(text, refusing, allowing):
    done = clang(*refusing, "-S", "-", input=text)
    assert done.returncode == 1 and "local memory" in done.stderr
    assert succeed(*allowing, "-S", "-", input=text).stderr == ""


def test_overflow_may_be_a_warning():
    done = succeed("-mllvm", "-ignore-mem-overflow=1", "-S", "-", input=array_of("int", 257))
    assert "warning" in done.stderr and "local memory" in done.stderr


def test_register_count_and_remarks():
    said = succeed("-reg-mem-count", "-S", "-", input=array_of("float64", 3)).stderr
    assert "Total SLM used: 0 bytes\nTotal VLM used: 768 bytes\n" in said
    assert re.search(r"\d VRF registers? used: %V", said)
    assert re.search(
        r"add_f32.c:12:7: remark: .*bundles", succeed("-Rpass", "-S", ADD, "-o-").stderr
    )


def test_unswitching_is_on_request():
    text = """void main(tensor t, int n, int mode) {
      for (int5 at = 0; at[1] < n; at[1]++)
        if (mode) v_f32_st_tnsr(at, t, 1); else s_i32_st_g(gen_addr(at, t), 2);
    }"""
    counts = [
        listing(text, "-emit-llvm", *options).count("phi i32")
        for options in ([], ["-mllvm", "-loop-unswitch-threshold=500"])
    ]
    assert counts == [1, 2]


@pytest.mark.parametrize("pragma, copies", [("nounroll", 1), ("unroll(3)", 3), ("unroll", 300)])
def test_unrolling(pragma, copies):
    text = f"""void main(tensor t) {{
    #pragma {pragma}
    for (int5 at = 0; at[1] < 300; at[1]++) v_f32_st_tnsr(at, t, 1); }}"""
    assert listing(text, "-emit-llvm").count("call void @tpc.v_f32_st_tnsr") == copies


def test_contraction_is_on_request():
    text = "void main(float x) { *(float *)0 = x * x + 2; }"
    assert "mac.f32" not in listing(text) and "mac.f32" in listing(text, "-ffp-contract=on")


def dumps(messages):
    """The header of each dump of the machine IR, without its decoration."""
    return re.findall(r"^\*\*\* IR Dump (.*) \*\*\*$", messages, re.MULTILINE)


def steps():
    return succeed("--help").stdout.partition("The steps, in order:")[2].split()


@pytest.mark.parametrize("prefix", [[], ["-mllvm"]])
def test_ir_is_printed_at_the_named_steps(prefix):
    options = [*prefix, "-print-after=bundle,select", *prefix, "-print-before=allocate"]
    done = succeed(*options, "-S", ADD, "-o-")
    assert dumps(done.stderr) == [
        "After select (attempt 1)",
        "Before allocate (attempt 1)",
        "After bundle (attempt 1)",
    ]
    assert done.stdout == succeed("-S", ADD, "-o-").stdout


def test_print_after_all_prints_the_steps_that_run():
    def printed(level):
        said = succeed(level, "-mllvm", "-print-after-all", "-S", ADD, "-o-").stderr
        return list(dict.fromkeys(header.split()[1] for header in dumps(said)))

    assert printed("-O2") == steps()
    assert set(steps()) - set(printed("-O1")) == {"hardware-loops", "pipeline"}


def test_every_step_has_a_lit_test_and_a_row_in_the_manual():
    here = Path(__file__).parent
    assert {path.stem for path in (here / "lit").glob("*.c")} == set(steps())
    manual = (here.parents[1] / "docs/internals/tpc-backend.md").read_text()
    table = manual.partition("## The steps")[2].partition("\n## ")[0]
    assert re.findall(r"^\| `([a-z-]+)` \|", table, re.MULTILINE) == steps()


def test_dumps_name_their_attempt_and_survive_an_error():
    done = clang("-print-after=bundle", "-S", "-o-", "-", input=array_of("int", 257))
    assert done.returncode == 1 and "local memory" in done.stderr
    assert dumps(done.stderr) == [
        "After bundle (attempt 1)",
        "After bundle (attempt 2, no scheduling before allocation)",
        "After bundle (attempt 3, no scheduling before allocation, "
        "no pipelining, minimal hoisting)",
    ]


def test_a_loop_that_is_too_long_takes_another_attempt():
    stores = "v_f32_st_tnsr(0, t, v_f32_ld_tnsr_b(0, t) * 3);" * 700
    text = f"void main(tensor t, int n) {{ for (int i = 0; i < n; i++) {{ {stores} }} }}"
    said = succeed("-print-after=hardware-loops", "-S", "-o-", "-", input=text).stderr
    assert dumps(said)[1:] == [
        "After hardware-loops (attempt 2, jumps for loops too long for LOOP)"
    ]
    assert said.count("loop_test") == 1


def test_ir_is_printed_through_python(tmp_path, capsys):
    check_case(tpc.compile(ADD, options=["-mllvm", "-print-after=pipeline"]), "add_f32")
    assert dumps(capsys.readouterr().err) == ["After pipeline (attempt 1)"]
    (tmp_path / "k.c").write_text(array_of("int", 257))
    with pytest.raises(RuntimeError, match=r"(?s)local memory.*IR Dump After select"):
        tpc.compile(tmp_path / "k.c", options=["-print-after=select"])


def test_version_and_help():
    assert re.fullmatch(r"tilewright \d+\.\d+\.\d+\n", succeed("--tpcversion").stdout)
    said = succeed("--help").stdout
    assert "-max-tensors N" in said and "-print-after=STEP" in said


@pytest.mark.parametrize(
    "arguments, words",
    [
        ([], "no input files"),
        (["missing.c"], "missing.c"),
        (["k.c", "-frobnicate"], "unknown argument: '-frobnicate'"),
        (["k.c", "-march=greco"], "greco"),
        (["k.c", "-max-tensors", "17"], "from 0 to 16"),
        (["k.c", "-vlm", "-1"], "invalid value '-1'"),
        (["k.c", "-mllvm", "-time-passes"], "-mllvm takes"),
        (["k.c", "-mllvm", "-print-after=hoist,licm"], "unknown step 'licm' for '-print-after'"),
        (["k.c", "-print-before=licm"], "the steps are select, prepare, simplify, "),
        (["k.c", "-print-after=hoist,"], "unknown step ''"),
        (["k.c", "-print-before=select"], "no machine IR before"),
        (["k.c", "-std=c++17"], "not allowed with 'C'"),
        (["k.c", "-o"], "argument to '-o' is missing"),
        (["k.c", "-o", "k.c"], "would overwrite the input"),
        (["k.c", "-o", "absent/k.o"], "absent/k.o"),
        (["k.c", "k.c", "-o", "k.o"], "several inputs"),
        (["k.txt"], "language"),
        (["wide.c"], "UTF-16"),
    ],
)
def test_bad_command_line(tmp_path, arguments, words):
    (tmp_path / "k.c").write_text("void main() {}")
    (tmp_path / "wide.c").write_text("void main() {}", "utf-16")
    done = clang(*arguments, cwd=tmp_path)
    assert done.returncode == 1 and "error: " in done.stderr and words in done.stderr
    assert (tmp_path / "k.c").read_text() == "void main() {}"
