"""Code that the vendor's compiler made: right results, no false alarm, and no missed one."""

import random
import re

import pytest

import tilewright
from cases import CASES
from object_checker import violations
from tpc_harness import LISTINGS, VENDOR, check_case, from_text, vendor_kernel

NOPS_PER_LISTING = 6
ONLY_NOPS = re.compile(r"\s*nop;\s*nop;\s*nop;\s*nop\s*")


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
        # Within a run of NOPs, it makes no difference which one goes. One that is a delay slot
        # is not there to keep a distance: without it, the program is another.
        before = lines[index - 1]
        if ONLY_NOPS.fullmatch(line) and not ONLY_NOPS.fullmatch(before) and "loop" not in before:
            yield "".join(lines[:index] + lines[index + 1 :])


@pytest.mark.parametrize("listing", [name for name in LISTINGS if name.endswith("O2")])
def test_removing_a_needed_nop_is_caught(listing):
    """What is needed is for the checker of objects to say, which shares no code with the table."""
    name, march, _ = listing.split(".")
    texts = list(without_each_nop(listing))
    for text in random.Random(listing).sample(texts, min(len(texts), NOPS_PER_LISTING)):
        broken = violations(text, all_loops_entered=True)
        if not broken:
            check_case(from_text(text, march), name)
            continue
        if all(re.search(r"SP\d+ /", rule) for rule in broken):
            continue  # The writer is predicated, and this case may never run it.
        with pytest.raises(tilewright.Error, match=r"kernel.s:\d+:\d+: error: '.*' in bundle \d+ "):
            check_case(from_text(text, march), name)
