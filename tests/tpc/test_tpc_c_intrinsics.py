"""The table of intrinsics against the vendor's: names, signatures and what each compiles to."""

import csv
import re

import pytest

from tpc_c_harness import DEVICE, clang
from tpc_harness import VENDOR, VENDOR_MARCHES

with open(VENDOR / "intrinsics.tsv") as table:
    ROWS = list(csv.DictReader(table, delimiter="\t"))

C_TYPES = {"int4_t": "char", "int8_t": "char", "int16_t": "short", "int32_t": "int"}
C_TYPES |= {f"u{name}": f"unsigned {spelling}" for name, spelling in C_TYPES.items()}
# The vendor's header leaves the end off the name of a pair.
PAIR = re.compile(r"\b([a-z]+(?:64|128|256)_[a-z]+(?:64|128|256))\b")
CONSTANTS = {"tensor": "3", "dimmask": "5", "fid": "1", "lane": "1", "flavor": "3", "dim": "2"}
CONSTANTS |= {"src_dg": "1", "dest_dg": "2", "switches": "0", "options": "0", "polarity": "0"}
CONSTANTS |= {"sqz": "1"}
CONSTANTS |= {f"sdg{group}": str(group) for group in range(4)}


def parameters(text):
    """Each as its type, name and default."""
    text = PAIR.sub(r"\1_pair_t", re.sub(r"(\*+) ?", r"\1 ", text.replace("const ", "")))
    found = (re.fullmatch(r"(.+) (\w+)(?:=(.+))?", one) for one in text.split(", ") if one)
    return [match.groups() for match in found]


def same_type(name):
    """A pair of equal vectors has two names."""
    if match := re.fullmatch(r"([a-z]+)(64|128|256)_pair_t", name):
        return f"{match[1]}{2 * int(match[2])}"
    return PAIR.sub(r"\1_pair_t", name)


def rows_of(march):
    """Those that the vendor's compiler accepts."""
    rows = (row for row in ROWS if march in row["marches"].split(","))
    return [row for row in rows if not row[f"on_{march}"].startswith("rejected")]


def declared(march):
    header = (DEVICE / "include/tpc-intrinsics.h").read_text()
    header = re.sub(rf"#if defined(?![^\n]*__{march}__).*?#endif", "", header, flags=re.DOTALL)
    found = re.findall(r"^(.+) (\w+)\((.*)\);$", header, re.MULTILINE)
    return {name: (result, parameters(rest)) for result, name, rest in found}


@pytest.mark.parametrize("name", ["tpc-defs.h", "tpc-intrinsics.h"])
def test_header_is_what_the_table_gives(name):
    assert clang(f"--print-header={name}").stdout == (DEVICE / "include" / name).read_text()


@pytest.mark.parametrize("march", VENDOR_MARCHES)
def test_signatures_are_the_vendors(march):
    ours = declared(march)
    rows = rows_of(march)
    by_hand = {"get_index_space_offset", "get_index_space_size"}
    by_hand |= {f"{way}_bool{lanes}" for way in ("to", "from") for lanes in (64, 128)}
    named = {row["name"] for row in ROWS if march in row["marches"].split(",")} | by_hand
    assert set(ours) >= named if march == "gaudi2" else set(ours) <= named
    for row in rows:
        if row["name"] == "s_f16_xor":
            continue  # The vendor's header makes its income a bf16.
        result, mine = ours[row["name"]]
        theirs = parameters(row["parameters"])
        assert same_type(result) == same_type(row["result"]), row["name"]
        assert [(same_type(kind), name) for kind, name, _ in mine] == [
            (same_type(kind), name) for kind, name, _ in theirs
        ], row["name"]
        # We let the last arguments of the 16-bit shifting conversions be left out too.
        for (_, _, default), (_, _, wanted) in zip(mine, theirs, strict=True):
            assert default == wanted or (wanted is None and "int16_to_" in row["name"]), row["name"]


def call(row, every_argument):
    """One line that loads the operands from local memory, calls, and stores the result."""
    arguments = []
    for place, (kind, name, default) in enumerate(parameters(row["parameters"])):
        if default is not None and not every_argument:
            break
        if name in CONSTANTS:
            arguments.append(CONSTANTS[name])
        elif name == "b" and "group" in row["name"]:
            arguments.append("0xffffffff")
        elif name == "step":
            arguments.append(re.search(r"0x\w+", row["on_goya"] + row["on_gaudi"])[0])
        elif name == "shift" and "lut" in row["name"]:
            arguments.append("16")
        elif name == "a" and re.match("[gs]et_", row["name"]):
            arguments.append(str(ROWS.index(row) % 8))  # Equal reads would be merged.
        elif "**" in kind:
            arguments.append("(void *)&pointer")
        elif "*" in kind:
            arguments.append("gen_addr(*(int5 *)0, 3)")
        else:
            size = 1024 if re.search(r"\d\d(_pair_t)?$|\d\d\d", kind) else 32
            arguments.append(f"*(volatile {C_TYPES.get(kind, kind)} *){place * size}")
    text = f"{row['name']}({', '.join(arguments)})"
    result = same_type(row["result"])
    if "*" in result:
        return f"s_i32_st_g({text}, 1);"
    return (
        f"{text};"
        if result == "void"
        else f"*(volatile {C_TYPES.get(result, result)} *)0 = {text};"
    )


def shape(instruction):
    """The mnemonic and the switches, without operands and in the spelling of their first use."""
    return tuple(re.findall(r"(?<![\w.<])[a-z_][\w.]*(?:=\w+)?", instruction.split("//")[0]))


def by_line(listing):
    """The instructions of a listing at -O0, by the source line that `.loc` gives them."""
    lines, line = {}, 0
    for text in listing.splitlines():
        if found := re.match(r"\s*\.loc \d+ (\d+)", text):
            line = int(found[1])
        elif ";" in text:
            lines.setdefault(line, set()).update(shape(one) for one in text.split(";"))
    return lines


def is_ours_to_choose(row):
    """Moves dissolve, and integers, addresses and dimensions are optimised like operators."""
    return re.fullmatch(
        r"[sv]_[a-z0-9]+_mov(_x2)?(_v?b)?|\w+_g_inc|s_convert_u8_to_f16|convert_u?int\d+_to_float\d+|"
        r"set_indx|mov_irf_dim|i_i32_\w+|s_[iu]32_(cmp_\w+|add|sub|mul|min|max"
        r"|and|or|xor|not)|s_i1_(and|or|xor|not)|convert_u\w+_to_int\d+",
        row["name"],
    )


@pytest.mark.parametrize("every_argument", [False, True], ids=["defaults", "all"])
@pytest.mark.parametrize("march", VENDOR_MARCHES)
def test_every_intrinsic_compiles_to_the_vendors_instruction(march, every_argument):
    rows = rows_of(march)
    wrong = []
    for start in range(0, len(rows), 200):
        batch = rows[start : start + 200]
        text = (
            "void main() { __global void *pointer = gen_addr(*(int5 *)0, 3);\n"
            + "\n".join(call(row, every_argument) for row in batch)
            + "\n}"
        )
        # Volatile tuples are copied through local memory, of which a lookup leaves little.
        done = clang(
            f"-march={march}", "-O0", "-vlm=80", "-disable-lut-warn", "-S", "-", input=text
        )
        assert (done.returncode, done.stderr) == (0, "")
        lines = by_line(done.stdout)
        for line, row in enumerate(batch, 2):
            theirs = row[f"on_{march}"]
            if march != "gaudi2" and re.fullmatch(r"v_convert_f32_to_i(8|16)_vb", row["name"]):
                # The vendor goes through int32 only in the _b forms. We do in both.
                theirs = "convert.f32 target_type=int32 rhne"
            if "|" in theirs or theirs.startswith("sequence") or is_ours_to_choose(row):
                continue
            if shape(theirs) not in lines.get(line, ()):
                wrong.append((row["name"], theirs, lines.get(line)))
    assert not wrong, "\n".join(map(str, wrong))
