"""tpc-clang on assembly and tpc-objdump, against what the vendor's tools make of the same text."""

import csv
import hashlib
import re
import struct
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from tilewright import _runtime

HERE = Path(__file__).parent
PROGRAMS = Path(_runtime.__file__).parent / "bin"
MARCHES = ("goya", "gaudi", "gaudi2")  # Those that the vendor's tools have output for.
BARE = ("-d", "--no-show-raw-insn", "--no-leading-addr", "--no-common-header")
with open(HERE / "vendor" / "objects.tsv") as table:
    OBJECTS = list(csv.DictReader(table, delimiter="\t"))


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(program, *arguments, fails=False, text=None):
    result = subprocess.run([PROGRAMS / program, *arguments], input=text, capture_output=True)
    assert result.returncode == fails, result.stderr
    return (result.stderr if fails else result.stdout).decode(errors="replace")


def assemble(source, march="gaudi", flag="-no-instr-compress", fails=False):
    Path("k.s").write_bytes(source.encode())
    return run("tpc-clang", "-c", f"-march={march}", flag, "k.s", fails=fails)


def section(name, path="k.o"):
    subprocess.run(["objcopy", "-O", "binary", "-j", name, path, "section.bin"], check=True)
    return Path("section.bin").read_bytes()


def code_of(source, march="gaudi", flag="-no-instr-compress"):
    assemble(source, march, flag)
    return section(".text")


def list_raw(code, march, *flags):
    """The vendor's recipe for a raw binary."""
    Path("raw.bin").write_bytes(code)
    run("tpc-clang", "-c", f"-march={march}", "-xassembler", "-", "-o", "raw.o", text=b"")
    subprocess.run(
        ["objcopy", "--update-section", ".text=raw.bin", "-j", ".text", "raw.o"], check=True
    )
    return run("tpc-objdump", "--triple", "tpc", f"-mcpu={march}", *flags, "raw.o")


def vectors(march):
    lines = (HERE / "encodings" / f"{march}.tsv").read_text().splitlines()
    return zip(*(line.split("\t", 1) for line in lines), strict=True)


@pytest.mark.parametrize("march", MARCHES)
def test_every_vector_assembles_to_its_bytes(march):
    digits, texts = vectors(march)
    assert re.findall(".{64}", code_of("\n".join(texts), march).hex()) == list(digits)


@pytest.mark.parametrize("march", MARCHES)
def test_every_vector_disassembles_to_its_text(march):
    digits, texts = vectors(march)
    listing = list_raw(bytes.fromhex("".join(digits)), march, *(f[1:] for f in BARE[1:]), "-d")
    assert [line.strip() for line in listing.strip().splitlines()] == list(texts)


@pytest.mark.parametrize("march", MARCHES)
def test_loops_and_jumps_come_back_from_a_binary_without_labels(march):
    source = (HERE / "encodings" / f"control_flow.{march}.s").read_text()
    code = bytes.fromhex("".join(re.findall(r"// (\w{64})", source)))
    assert code_of(source, march) == code
    listing = list_raw(code, march, *BARE)
    assert ".L_LOOP_1:" in listing
    assert code_of(listing, march) == code


@pytest.mark.parametrize("row", OBJECTS, ids=lambda row: "{name}.{march}.{level}".format(**row))
def test_a_listing_gives_the_vendors_object_and_that_gives_the_listing(row):
    listing = (HERE / "vendor" / "{name}.{march}.{level}.s".format(**row)).read_text()
    code = code_of(listing, row["march"], f"-{row['level']}")
    assert hashlib.sha256(code).hexdigest() == row["text_sha256"]
    assert section(".tpc_metadata") == bytes.fromhex(row["metadata_hex"]).ljust(262, b"\0")
    assert run("tpc-objdump", *BARE, "k.o") == listing


def test_the_vendors_object_is_listed_in_full_and_made_again():
    sample = HERE / "vendor" / "sample.gaudi.o"
    listing = run("tpc-objdump", "--triple", "tpc", "-d", sample)
    for expected in [
        "sample.gaudi.o:\tfile format elf32-i386\n",
        "\nTPC architecture: gaudi\n\nDisassembly of section .text:\n\n00000000 main:\n",
        "\n      20: 22 00 10 14 00 00 00 00 10 00 00 00 00 10 20 00" + 16 * " 00" + 6 * " " + "\t",
        "\n.section .KernelInfo\nKERNELINFOBEGIN KernelName:[sample] #KERNELINFOEND\n",
    ]:
        assert expected in listing
    Path("sample.tpcasm").write_text(run("tpc-objdump", *BARE, sample))
    run("tpc-clang", "-c", "-march=gaudi", "sample.tpcasm")
    for name in (".text", ".tpc_metadata", ".KernelInfo"):
        assert section(name, "sample.o") == section(name, sample)
    assert Path("sample.o").read_bytes()[:32] == sample.read_bytes()[:32]


def test_encoding_info_names_every_field_with_or_without_the_code():
    sample = HERE / "vendor" / "sample.gaudi.o"
    fields = (
        "\t// SPU_OPCODE=34,START_VALUE_SRF_SRC=0,BOUNDARY_VALUE_SRF_SRC=0,STEP_SRF_SRC=1,"
        "START_VALUE_SEL=1,BOUNDARY_VALUE_SEL=0,STEP_SEL=1,REPEAT_AT_MOST_ONCE=0,RESERVED=0,"
        "PREDICATE_POLARITY=0,PREDICATE_ADDRESS=0,BOUNDARY_VALUE_IMM=0,STEP_VALUE_IMM=1,"
        "END_PC_OFFSET=256,COMP_MODE=2,START_VALUE_IMM=0\n"
    )
    assert f"<, done{fields}\n" in run("tpc-objdump", "-d", "-tpc-encoding-info", sample)
    alone = run("tpc-objdump", "--tpc-encoding-info", sample)
    assert fields in alone
    assert alone.count("SPU_OPCODE") == 16
    assert "loop" not in alone


@pytest.mark.parametrize("program", ["tpc-objdump", "tpc-llvm-objdump"])
def test_the_programs_are_installed(program):
    result = subprocess.run(
        [Path(sys.executable).with_name(program), "--help"], capture_output=True
    )
    assert result.returncode == 0
    assert b"--mcpu" in result.stdout


@pytest.mark.parametrize(
    "other, plain",
    [
        ("NOP; ADD.I32.SAT s1, s2, i32_-5", "nop; add.i32 st S1, S2, 0xfffffffb; nop; nop"),
        ("{\n mov V1, V2\n nop // none\n not.u8 V3, V4 }", "mov V1, V2; nop; not.u8 V3, V4"),
        ("nop\n|| nop\n|| not.u8 V3, V4", "nop; nop; not.u8 V3, V4"),
        ("{\n\tcache_flush\n\tnot.i32 %S1, %S2\n}", "nop; not.i32 S1, S2; nop; cache_flush"),
        ("\ufeffé: /* ü */ halt\r\n", "nop; halt; halt; nop"),
        ("// one\rmov V0, V1\rhalt // two\r", "mov V0, V1\nhalt"),
        ("mov.f32 S1, -1.5e0f", "mov.f32 S1, 0xbfc00000"),
        ("mov.bf16 S1, 1.99999bf", "mov.bf16 S1, 0x4000"),
        ("mov.u16 S1, 0.333h", "mov.u16 S1, 0x3554"),
        ("mov.i32 S1, 010u", "mov.i32 S1, 0b1000"),
        ("nop; nop; mac.i16 V2, V4, V5", "nop; nop; mac.i16 D2, V4, V5"),
        ("nop; convert.f32 S0, S1, INT32, RNE", "nop; convert.f32 target_type=int32 rhne S0, S1"),
        (
            "nop; nop; convert.f32 V0, D2, bf16, all_lanes",
            "nop; nop; convert.f32 all_lanes target_type=bf16 V0, V2",
        ),
        (
            "nop; nop; mov_group V1, V2, group_en=3, dual_group_en=5, -1",
            "nop; nop; mov_g g_en=0b11 dg_en=0b101 V1, V2, 0xffffffff",
        ),
        (
            "nop; nop; mov_dual_group src_dual_group=2 wr_lower_group=1 V1, V2, 7",
            "nop; nop; mov_dg src=2 dst=0 wr_lg=0x1 wr_ug=0x0 V1, V2, 0x7",
        ),
        (
            "nop; nop; pack.i8 element_stride=1 V1, V2",
            "nop; nop; pack.i8 source_group=0 element_stride=4 V1, V2",
        ),
        ("nop; nop; nop; st_tnsr.partial 1, I2, V3", "nop; nop; nop; st_tnsr 0x1, I2, V3, S31"),
    ],
)
def test_other_spellings_give_the_same_bytes(other, plain):
    assert code_of(other) == code_of(plain) != b""


def test_real_numbers_are_rounded_as_numpy_rounds_them():
    values = np.random.default_rng(0).normal(size=300) * 10.0 ** np.arange(-30, 30, 0.2)
    code = code_of("".join(f"mov.f32 S0, {value:.17e}\n" for value in values))
    got = [int.from_bytes(bundle, "little") >> 151 for (bundle,) in struct.iter_unpack("32s", code)]
    assert [bits & 0xFFFFFFFF for bits in got] == values.astype(np.float32).view(np.uint32).tolist()


def test_the_metadata_block_takes_the_vendors_older_forms():
    assemble(".tpc_metadata\nversion: DD 6\nscalarld: DH 0100000000000001\nparamsNum: DB 3\nnop\n")
    metadata = section(".tpc_metadata")
    assert (metadata[0], metadata[8], metadata[26:28]) == (6, 2, b"\x02\x80")
    assert metadata[12] == 0  # Version 6 has no paramsNum.


# The backquote marks the column that the error must name.
@pytest.mark.parametrize(
    "march, source, cause",
    [
        ("gaudi", "mov.i32 S0, 1; `mov.i32 S1, 2", "one immediate"),
        ("gaudi", "lookup V0, V1, 5; `jmpr top", "one immediate"),
        ("gaudi", "nop; nop; `sel_eq.f32 V0, V1, 1, V2, 2", "one immediate"),
        ("gaudi", "nop; nop; `sel_eq.f32 V0, V1, S1, V2, S2", "one scalar"),
        ("gaudi", "ld_tnsr V0, 1, I2; nop; `sel_eq.f32 V0, V1, V2, V3, V4", "one field"),
        ("gaudi", "nop; nop; sel_eq.f32 V0, V1, V2, V3, V4; `st_tnsr 1, I2, V5", "one field"),
        ("gaudi", "ld_tnsr V0, 1, I2, SP1; nop; nop; `st_tnsr 1, I2, V5", "share one predicate"),
        ("gaudi", "ld_tnsr V0, `32, I2", "from 0 to 31"),
        ("goya", "lookup V0, V1, `64", "from 0 to 63"),
        ("gaudi", "mov.i32 S0, `0x100000000", "does not fit in 32 bits"),
        ("gaudi", "mov.i32 S0, `i8_300", "does not fit in 8 bits"),
        ("gaudi", "mov.f32 S0, `1e40", "outside the normal range"),
        ("gaudi", "mov.bf16 S0, `1.5", "end the number in 'bf'"),
        ("gaudi", "mov.i32 S0, `12x4", "not a number"),
        ("gaudi", "mov `V40, V1", "the last is V39"),
        ("gaudi", "nop; nop; mul.i32 `V1, V2, V3", "multiple of 2"),
        ("gaudi", "nop; nop; convert.f32 target_type=bf16 V0, `D2", "is 2 registers"),
        ("gaudi", "nop; nop; add.f32 V0, `S1, V2", "takes a V register here"),
        ("gaudi", "nop; add.i32 S0, S1, S2, `VP1", "no vector predicate"),
        ("gaudi", "nop; add.f32 `st S0, S1, S2", "nor a switch"),
        ("gaudi", "nop; nop; mov_dg `src=4 V0, V1, 1", "from 0 to 3"),
        ("gaudi", "nop; nearbyint.f32 rd `ru S0, S1", "given twice"),
        ("gaudi", "nop; `add.i32 I0, I1, I2", "needs a mask"),
        ("gaudi", "nop; add.i32 S0 `S1, S2", "expected ','"),
        ("gaudi", "ld_tnsr V0, `S5, I2", "only be S27"),
        ("gaudi", "`add.i32 S0, S1, S2", "belongs in SPU or VPU"),
        ("gaudi", "nop; `frob S0", "unknown instruction"),
        ("gaudi", "nop; nop; nop; nop; `nop", "four slots"),
        ("gaudi", "nop; nop; mul`.i8 A0, V4, V5", "takes the type .f32"),
        ("gaudi", "`mov S1, 5", "takes the type .f32"),
        ("gaudi", "nop; nop; convert.f32 `target_type=f16 V0, V1", "uint8 or bf16"),
        ("goya", "nop; nop; add`.bf16 V0, V1, V2", "of goya takes the type .f32"),
        ("goya", "nop; nop; `fclass.f32 V0, V1", "an instruction of gaudi"),
        ("goya", "`ld_l_v V1, 0x100", "needs another operand"),
        ("goya", "ld_l_v V1, S1, `0x100", "takes an S register"),
        ("gaudi", "nop; jmpr `64", "expected a label"),
        ("gaudi", "nop; jmpr `nowhere", "not defined"),
        ("gaudi", "loop 0, 4, 1, <, `top", "after the LOOP"),
        ("gaudi", "loop 0, 4, 1, <, `far\n" + 2047 * "nop\n" + "far:", "at most 2047 bundles"),
        ("gaudi", "`top: nop", "already defined on line 1"),
        ("gaudi", "`{ nop", "never closed"),
        ("gaudi", "`.word 5", "unknown directive"),
        ("gaudi", "march: DW `1", "the metadata is for goya"),
        ("gaudi", "printfUsed: DB `2", "from 0 to 1"),
        ("gaudi", "`colour: DB 2", "no field"),
    ],
    ids=lambda value: value[:40],
)
def test_a_mistake_is_named_at_its_column_and_writes_nothing(march, source, cause):
    Path("k.o").write_text("earlier")
    error = assemble("top: .tpc_metadata\n" + source.replace("`", ""), march, fails=True)
    assert f"k.s:2:{source.index('`') + 1}: error: " in error
    assert cause in error
    assert Path("k.o").read_text() == "earlier"


def test_several_mistakes_are_reported_at_once_but_not_without_end():
    error = assemble("frob\n" * 1000, fails=True)
    assert error.count("unknown instruction") == 20


def test_bytes_that_text_would_lose_are_pointed_out():
    nop = int.from_bytes(code_of("nop"), "little")
    code = b"".join(bits.to_bytes(32, "little") for bits in (nop | 1 << 200, nop ^ 0b11110))
    listing = list_raw(code, "gaudi", *BARE)
    assert "does not express" in listing
    assert "gaudi has no opcode 33 in its SPU slot" in listing
    assert code_of(listing)[32:] == code[32:]


def test_what_is_no_supported_object_is_refused_by_its_cause():
    whole = (HERE / "vendor" / "sample.gaudi.o").read_bytes()
    march = whole.index(section(".tpc_metadata", HERE / "vendor" / "sample.gaudi.o")) + 8
    for contents, cause in [
        (whole[:700], "is truncated"),
        (b"main: nop\n", "not an ELF object"),
        ((PROGRAMS / "tpc-objdump").read_bytes(), "not a TPC object"),
        (whole[:march] + b"\3" + whole[march + 1 :], "'greco' is not supported"),
    ]:
        Path("bad one.o").write_bytes(contents)
        assert cause in run("tpc-objdump", "-d", "bad one.o", fails=True)
    assert "cannot read 'absent.o'" in run("tpc-objdump", "-d", "absent.o", fails=True)
    assert "'greco' is not supported" in assemble("nop", "greco", fails=True)


def test_the_manuals_example_assembles():
    manual = (HERE.parents[1] / "docs/reference/tpc-assembly.md").read_text()
    assert len(code_of(re.search(r"```asm\n(.*?)```", manual, re.DOTALL)[1])) == 15 * 32
