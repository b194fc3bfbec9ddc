"""Code that the vendor's compiler made: right results, no false alarm, and no missed one."""

import re

import pytest

import tilewright
from cases import CASES
from tpc_harness import LISTINGS, VENDOR, check_case, from_text, vendor_kernel

ONLY_NOPS = re.compile(r"\s*nop;\s*nop;\s*nop;\s*nop\s*")
# An integer result of the scalar unit, two bundles of NOPs, and a comparison of it.
SCALAR_TOO_SOON = re.compile(
    r".*\t(?:mov_irf_dim  0x.|shl.i32 |add.i32 ) (S\d+),.*\n(?:\s*nop;\s*nop;\s*nop;\s*nop\n){2}"
    r".*\tcmp_\w+.i32  SP\d+, (?:S\d+, )?\1\b.*\n"
)


@pytest.mark.parametrize("listing", LISTINGS)
def test_a_listing_gives_its_results_however_the_index_space_is_cut(listing):
    name = listing.split(".")[0]
    kernel = vendor_kernel(listing)
    whole = check_case(kernel, name)
    assert whole.boxes == 1
    space = CASES[name]().index_space
    for boxes in (2, 7, (2, 3, 2)[: len(space)], space):
        assert check_case(kernel, name, boxes=boxes).boxes > 1


def without_each_nop(listing):
    lines = (VENDOR / f"{listing}.s").read_text().splitlines(keepends=True)
    for index, line in enumerate(lines):
        # Within a run of NOPs, it makes no difference which one goes.
        if ONLY_NOPS.fullmatch(line) and not ONLY_NOPS.fullmatch(lines[index - 1]):
            yield index, lines[:index] + lines[index + 1 :]


@pytest.mark.parametrize("listing", [name for name in LISTINGS if not name.endswith("O0")])
def test_removing_a_needed_nop_is_caught(listing):
    """The judge of what is needed reads the text, and knows two rules that are easy to see."""
    name, march, _ = listing.split(".")
    case = CASES[name]()
    verdicts = []
    for index, lines in without_each_nop(listing):
        try:
            from_text("".join(lines), march).run(*case.args, index_space=case.index_space)
            message = ""
        except tilewright.Error as error:
            message = str(error)
            assert re.match(r".*kernel.s:\d+:\d+: error: '.*' in bundle \d+ ", message)
        verdicts.append(bool(message))
        window = "".join(lines[max(index - 1, 0) : index + 3])
        if SCALAR_TOO_SOON.fullmatch(window) or "halt" in lines[index - 1]:
            assert message, f"line {index + 1} is not missed"
    # The vendor pads some distances more than the core needs, and some lie on paths not taken.
    assert sum(verdicts) >= len(verdicts) / 2
