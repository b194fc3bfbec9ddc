"""Code that the vendor's compiler made: right results, no false alarm, and no missed one."""

import re

import pytest

from cases import CASES
from tpc_harness import LISTINGS, check_case, vendor_kernel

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
