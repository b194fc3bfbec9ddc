"""The program that is also built with Tenstorrent's own headers."""

import fabric_calls
import pytest


@pytest.mark.parametrize("config", ["FABRIC_1D", "FABRIC_2D"])
def test_every_command_arrives_in_every_form(chip, config):
    fabric_calls.main(config)
