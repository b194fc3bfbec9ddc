"""What build systems pass to tpc-clang, and what they expect of its objects and of tpc-objdump."""

import re
import shutil
import subprocess

import numpy as np
import pytest

import tilewright
from tilewright import tpc
from tpc_c_harness import TPC_CLANG, clang, kernel_of, succeed
from tpc_harness import END, KERNELS, VENDOR, check_case

ADD = KERNELS / "add_f32.c"
KERNEL = """#include "near.h"
#include <far.h>
void main(tensor in, tensor out) {
  const float64 x = v_f32_ld_tnsr_b(0, in);
  v_f32_st_tnsr(0, out, twice(squared(x)));
}
"""


def objdump(*arguments, **options):
    command = [TPC_CLANG.with_name("tpc-objdump"), *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=True, **options)


def project(root):
    (root / "src").mkdir(parents=True)
    (root / "headers").mkdir()
    (root / "src/k.c").write_text(KERNEL)
    (root / "src/near.h").write_text("float64 twice(float64 x) {\r\n  return x + x; // é\r\n}\r\n")
    (root / "headers/far.h").write_text("float64 squared(float64 x) { return x * x; }\n")
    return root


def test_flags_without_effect_leave_the_object_as_it_is(tmp_path):
    flags = "-pipe -fPIC -fno-strict-aliasing -fcolor-diagnostics -fdiagnostics-color=always -g3"
    flags += " -fno-builtin -gdwarf-4 -target tpc --target=tpc-none-none -fvisibility=hidden -Ofast"
    (tmp_path / "flags").write_text(flags)
    succeed(ADD, "-o", "plain.o", cwd=tmp_path)
    succeed(ADD, "@flags", "-o", "flagged.o", cwd=tmp_path)
    assert (tmp_path / "plain.o").read_bytes() == (tmp_path / "flagged.o").read_bytes()


@pytest.mark.parametrize(
    "flag, words",
    [
        ("-fno-signed-char", "unknown argument"),
        ("-funsigned-char", "not supported"),
        ("-fstack-protector", "unknown argument"),
        ("--target=riscv32", "only target"),
        ("-ffile-prefix-map=a", "OLD=NEW"),
        ("-save-temps=here", "cwd or obj"),
    ],
)
def test_a_flag_that_cannot_have_its_effect_is_refused(flag, words):
    done = clang(flag, "-fsyntax-only", ADD)
    assert done.returncode == 1 and words in done.stderr


def test_no_unroll_loops_leaves_only_the_pragmas():
    loop = "for (int5 at = 0; at[1] < 4; at[1]++) v_f32_st_tnsr(at, t, 1);"
    text = f"void main(tensor t) {{ {loop}\n#pragma unroll\n{loop} }}"

    def stores(*flags):
        return succeed("-S", "-emit-llvm", *flags, "-", input=text).stdout.count("call void @tpc.v")

    assert stores("-fno-unroll-loops") == 5
    assert stores("-fno-unroll-loops", "-funroll-loops") == 8


@pytest.mark.parametrize("flags, want", [(["-fwrapv"], 0), (["-fwrapv", "-fno-wrapv"], 1)])
def test_wrapv_makes_overflow_wrap(flags, want):
    text = "void main(tensor t, int x) { s_i32_st_g(gen_addr(0, t), x + 1 > x); }"
    out = np.full(1, 7, np.int32)
    kernel_of(text, "gaudi", *flags).run(out, 2**31 - 1)
    assert out[0] == want


def test_verbose_needs_no_input_and_shows_what_clang_gets():
    assert "TPC C/C++ compiler version" in succeed("-v").stderr
    said = succeed("-v", "-march=gaudi", "-DSIZE=3", "-fsyntax-only", ADD).stderr
    assert "Target: tpc (gaudi)" in said and "-D SIZE=3" in said


def test_saved_temporaries_give_the_same_code(tmp_path):
    (tmp_path / "out").mkdir()
    succeed("-march=gaudi", "-save-temps=obj", ADD, "-o", "out/k.o", cwd=tmp_path)
    kept = sorted(path.name for path in tmp_path.rglob("*.*"))
    assert kept == ["add_f32.i", "add_f32.ll", "add_f32.s", "k.o"]
    before = (tmp_path / "out/add_f32.i").read_text()
    for name in ("add_f32.s", "add_f32.i"):
        succeed("-march=gaudi", "-save-temps", name, cwd=tmp_path / "out")
        check_case(tpc.load(tmp_path / "out/add_f32.o"), "add_f32")
    assert (tmp_path / "out/add_f32.i").read_text() == before


def test_an_object_does_not_depend_on_any_folder(tmp_path):
    first, second = project(tmp_path / "a"), project(tmp_path / "b c/deeper")
    objects = []
    for source, headers, folder in [
        (first / "src/k.c", first / "headers", tmp_path),
        (second / "src/k.c", first / "headers", second),
        ("./k.c", "../headers/", second / "src"),
        ("a/src/k.c", "a/headers", tmp_path),
    ]:
        succeed("-g", source, "-I", headers, "-o", tmp_path / "k.o", cwd=folder)
        objects.append((tmp_path / "k.o").read_bytes())
    assert len(set(objects)) == 1


def test_prefix_maps_name_the_files_and_g0_drops_them(tmp_path):
    root = project(tmp_path / "a")
    common = [root / "src/k.c", "-I", root / "headers", "-o", tmp_path / "k.o"]
    succeed(*common, f"-ffile-prefix-map={root}=/no", f"-ffile-prefix-map={root}/src=/project")
    names = set(re.findall(r"^// (\S+):\d+$", objdump("-l", tmp_path / "k.o").stdout, re.M))
    assert names == {"/project/k.c", "/project/near.h", "/no/headers/far.h"}
    mapped = succeed("-E", "-P", "-ffile-prefix-map=<std=", "-", input="__FILE__").stdout
    assert mapped.strip() == '"in>"'

    succeed(*common, "-g0")
    assert not re.search(rb"k\.c|near|twice", (tmp_path / "k.o").read_bytes())
    assert "has no line numbers" in objdump("-S", tmp_path / "k.o").stderr
    x, out = np.arange(64, dtype=np.float32), np.zeros(64, np.float32)
    tpc.load(tmp_path / "k.o").run(x, out)
    np.testing.assert_array_equal(out, 2 * x * x)


def test_listings_and_faults_quote_the_source_when_it_is_gone(tmp_path):
    root = project(tmp_path / "a")
    succeed(root / "src/k.c", "-I", root / "headers", "-o", tmp_path / "k.o")
    shutil.rmtree(root)
    bare = ["--no-show-raw-insn", "--no-leading-addr", "--no-common-header", tmp_path / "k.o"]
    listing = objdump("-dSl", *bare).stdout
    assert re.search(r"// near.h:2\n//   return x \+ x; // é\n[^\n]*add\.f32", listing)
    assert re.search(r"// far.h:1\n// float64 squared[^\n]*\n[^\n]*mul\.f32", listing)
    assert re.sub(r"(?m)^// .*\n", "", listing) == objdump("-d", *bare).stdout
    succeed("-xassembler", "-", "-o", tmp_path / "again.o", input=listing)

    frozen = np.zeros(64, np.float32)
    frozen.flags.writeable = False
    with pytest.raises(tilewright.Error, match=r"k.c:5:3: .*\n +5 \|   v_f32_st_tnsr\(0, out"):
        tpc.load(tmp_path / "k.o").run(frozen.copy(), frozen)


def test_sections_and_symbols_are_listed_as_llvm_objdump_lists_them():
    listing = objdump("-h", "-t", "sample.gaudi.o", cwd=VENDOR).stdout
    # From llvm-objdump 22, which reads the container though it does not know the instructions.
    assert [line.rstrip() for line in listing.splitlines()[3:]] == [
        "Sections:",
        "Idx Name          Size     VMA      Type",
        "  0               00000000 00000000",
        "  1 .strtab       00000049 00000000",
        "  2 .text         00000200 00000000 TEXT",
        "  3 .tpc_compiler 00000128 00000000 DATA",
        "  4 .KernelInfo   00000032 00000000 DATA",
        "  5 .tpc_metadata 00000106 00000000 DATA",
        "  6 .symtab       00000030 00000000",
        "",
        "SYMBOL TABLE:",
        "00000140 l       .text\t00000000 done",
        "00000000 l       .text\t00000000 main",
    ]


def test_assembly_with_macros_keeps_its_lines(tmp_path):
    (tmp_path / "é.inc").write_text(
        "#define IDLE nop; nop; nop; nop\nIDLE\n#if BAD\nwrong S1\n#endif\n"
    )
    source = f"""#include "é.inc"
    # An assembler's comment, which is no directive.
    #ifdef __gaudi__
    nop; mov.i32 S1, VALUE; nop; nop
    #endif
    nop; nop; mov.i32 V1, V_LANE_ID_32; nop
    {END}"""
    (tmp_path / "k.S").write_text(source)
    succeed("-march=gaudi", "-DVALUE=0x2a", "-MD", "k.S", cwd=tmp_path)
    assert (tmp_path / "k.d").read_text() == "k.o: k.S é.inc\n"
    listing = objdump("-l", "k.o", cwd=tmp_path).stdout
    assert re.search(r"// k.S:4\n[^\n]*S1, 0x2a.*\n// k.S:6\n[^\n]*V_LANE_ID_32", listing)
    said = clang("-march=gaudi", "-DBAD", "k.S", cwd=tmp_path).stderr
    assert "é.inc:4: error: " in said and "k.S:4: note: another error" in said
