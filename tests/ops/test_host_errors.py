"""Whatever the host API is given, it works or raises a `tilewright.Error`."""

import contextlib
import enum
import inspect
import random
import warnings

import numpy as np
import pytest
import torch

import tilewright
import tilewright.tpc
import ttnn

CALLS = 150


def junk(device):
    tensor = ttnn.from_numpy(np.ones((2, 3), np.float32), device=device)
    core = ttnn.CoreCoord(0, 0)
    return [
        *(
            None,
            True,
            0,
            1,
            -1,
            2**32,
            2**70,
            10**400,
            0.5,
            float("nan"),
            1j,
            "",
            "x\0\udc80",
            b"x",
        ),
        *(
            (),
            (1,),
            (2, 3),
            (-1, 2),
            (2**40, 2**40),
            (10**6, 10**6),
            [[1], [2, 3]],
            ["a"],
            {},
            {1: 2},
        ),
        *(object(), int, np.zeros((2, 3)), np.zeros(0), np.array(["a"]), torch.ones(2, 3)),
        *(torch.ones(2).to_sparse(), torch.float16, np.complex64, ttnn.int32, ttnn.bfloat8_b),
        *(
            ttnn.TILE_LAYOUT,
            ttnn.L1_MEMORY_CONFIG,
            device,
            device,
            tensor,
            tensor,
            tensor,
            [tensor],
        ),
        *(core, ttnn.CoreRange(core, core), ttnn.CoreRangeSet([ttnn.CoreRange(core, core)])),
    ]


def entries():
    for module in (ttnn, tilewright, tilewright.tpc):
        for name in module.__all__:
            value = getattr(module, name)
            is_plain = isinstance(value, type) and issubclass(value, enum.Enum | BaseException)
            is_plain |= value is tilewright.Location or value is tilewright.Note
            if (
                callable(value)
                and not is_plain
                and not name.startswith(("close_", "deallocate", "set_fabric", "attach_golden"))
            ):
                yield pytest.param(value, id=name)


def attempt(function, choose, values):
    try:
        parameters = list(inspect.signature(function).parameters)
    except ValueError:
        parameters = []
    arguments = choose.choices(values, k=choose.choice([0, 1, 1, 2, 2, 3, 4]))
    names = choose.sample(parameters, min(len(parameters), choose.choice([0, 0, 1])))
    with contextlib.suppress(tilewright.Error), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return function(*arguments, **{name: choose.choice(values) for name in names})


@pytest.mark.parametrize("function", [*entries()])
def test_a_function(function, device):
    choose, values = random.Random(0), junk(device)
    for _ in range(CALLS):
        attempt(function, choose, values)


def test_the_methods(device):
    choose, values = random.Random(0), junk(device)
    objects = [x for x in values if type(x).__module__.startswith("tilewright.ttnn")]
    for owner in objects:
        for name in dir(type(owner)):
            method = getattr(owner, name) if not name.startswith("_") else None
            if inspect.ismethod(method) and name != "deallocate":
                for _ in range(CALLS // 5):
                    attempt(method, choose, values)
