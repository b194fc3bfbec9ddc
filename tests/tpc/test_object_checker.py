"""The checker that judges our compiler must pass the vendor's code, and fail each broken rule."""

from pathlib import Path

import pytest

from object_checker import violations

HERE = Path(__file__).parent
NOP = "nop; nop; nop; nop"


def program(text, march=2):
    """Bundles are parted by "|", and a number stands for that many NOPs."""
    lines = []
    for part in map(str.strip, f"{text} | 2 | nop; halt; halt; nop | 3".split("|")):
        lines += [NOP] * int(part) if part.isdigit() else [part]
    return "\n".join(lines) + f"\n.section .tpc_metadata\nmarch: DW {march}\n"


@pytest.mark.parametrize("path", sorted((HERE / "vendor").glob("*.s")), ids=lambda path: path.stem)
def test_the_vendors_listings_pass(path):
    source = (HERE / "kernels" / f"{path.name.split('.')[0]}.c").read_text()
    assert violations(path.read_text(), all_loops_entered="taken" in source) == []


LOOP = "loop S0, S1, 0, <, end"


# Each is wrong with the first count of NOPs in place of {}, and right with the second.
@pytest.mark.parametrize(
    "text, wrong, right, rule",
    [
        ("nop; nop; mul.f32 V0, V1, V2 | {} | nop; nop; not.u8 V1, V0", 4, 5, "V0 is read"),
        ("nop; nop; mac.f32 V0, V1, V2 | {} | nop; nop; mac.f32 V0, V1, V2", 2, 3, "V0 is read"),
        ("nop; nop; mul.i16 D0, V2, V2 | {} | nop; nop; nop; st_l_v 0x0, V1", 5, 6, "V1 is read"),
        ("gen_addr AD0, 0x1, I2 | {} | ld_g S0, AD0", 5, 6, "AD0 is read"),
        ("set_indx I2, b00010, S0 | {} | nop; mov_irf_dim 0x1 S0, I2", 0, 1, "I2 is read"),
        ("ld_l SP1, 0x0 | {} | nop; nop; nop; st_l 0x0, S1, !SP1", 3, 4, "SP1 is read"),
        ("ld_l SP1, 0x0 | {} | nop; mov SP1, SP2", 1, 2, "written too soon"),
        ("lookup_1c BV32 V0, V1, 0x2 | {} | mov V2, V3", 0, 1, "two-cycle"),
        ("nop; nop; nop; st_tnsr 0x0, I2, V0 | {} | ld_tnsr V1, 0x1, I2", 3, 2, "tensor load"),
        ("nop; nop; nop; st_l mmio 0x4, S1 | {} | nop; add.f32 S0, S2, S2", 1, 2, "MMIO"),
        ("nop; jmpr on, SP1 | {} | mov V0, V1 | on:", 0, 1, "after a jump"),
        ("mov V0, V1; jmpr on, SP1 | 5 | on: | {} | mov V2, V0", 2, 3, "V0 is read"),
        (LOOP + " | 1 | mov V2, V0 | 4 | mov V0, V1 | {} | end:", 2, 3, "V0 is read"),
        (LOOP + " | mov V0, V1 | 6 | end: | {} | mov V2, V0", 2, 3, "V0 is read"),
        (LOOP + " | 1 | {} | end:", 5, 6, "at least 6"),
        (LOOP + " | 1 | mov.i32 V0, S32 | 1 | {} | end:", 4, 5, "counter"),
        (LOOP + " | {} | lookup BV32 V0, V1, 0x2 | 6 | end:", 0, 1, "delay slot"),
        (LOOP + " | 1 | loop S0, S1, 0, <, in | 7 | in: | {} | end:", 3, 4, "nested"),
    ],
)
def test_a_rule_between_bundles_holds_to_the_bundle(text, wrong, right, rule):
    assert rule in " ".join(violations(program(text.format(wrong))))
    assert violations(program(text.format(right))) == []


@pytest.mark.parametrize(
    "bundle, rule",
    [
        ("ld_l S0, S1; nop; nop; st_l S2, S3", "one memory port"),
        ("ld_g S0, AD1; nop; nop; aso", "one cache port"),
        ("mov.f32 V0, S1; nop; add.f32 V1, V2, S2", "two scalars"),
        ("nop; mul.i32 b00001 I2, S1, I3; nop; st_tnsr 0x0, I4, V0", "index multiply"),
        ("mov V0, V1; nop; mov V0, V2", "two writes"),
        ("nop; nop; sel_eq.f32 V0, V1, V2, V3, V4; st_tnsr 0x0, I4, V3", "field C"),
    ],
)
def test_a_rule_within_a_bundle_is_found(bundle, rule):
    assert rule in " ".join(violations(program(bundle)))


@pytest.mark.parametrize(
    "text, wrong, right",
    [
        ("nop; udiv.u32 S0, S1, S2, div | {} | nop; not.i32 S1, S0", 10, 11),
        ("nop; nop; mul.f16 V0, V1, V2 | {} | nop; nop; nop; st_l_v 0x0, V0", 1, 2),
        ("nop; nop; nop; st_l_v 0x0, V0 | {} | lookup BV32 V2, V1, 0x2", 2, 3),
    ],
)
def test_gaudi2_has_rules_of_its_own(text, wrong, right):
    assert violations(program(text.format(wrong), march=4)) != []
    assert violations(program(text.format(right), march=4)) == []


def test_goya_adds_floats_more_slowly():
    text = "nop; nop; add.f32 V0, V1, V2 | 3 | mov V1, V0"
    assert violations(program(text, march=2)) == []
    assert "distance 4, not 6" in violations(program(text, march=1))[0]
