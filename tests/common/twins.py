"""Tests that run twice: with a broken kernel, which must be caught, and with its corrected twin."""

import functools
import warnings

import numpy as np
import pytest

from metalium import faults

ROWS = np.random.default_rng(4).integers(1, 2**31, (8, 16), np.uint32)


def twins(pattern, at="// here", notes=()):
    """The test takes `broken`. The arguments are those of `faults`."""

    def decorate(test):
        @pytest.mark.parametrize("broken", [True, False], ids=["broken", "corrected"])
        @functools.wraps(test)
        def both(*, broken, **arguments):
            with faults(pattern, at, notes) if broken else warnings.catch_warnings():
                if not broken:
                    warnings.simplefilter("error")
                test(broken=broken, **arguments)

        return both

    return decorate
