"""`ttnn.types`: the classes and constants of `ttnn` under a second name."""

import inspect
import sys
from typing import Any

from tilewright._errors import MissingNameError


def __getattr__(name: str) -> Any:
    value = vars(sys.modules["tilewright.ttnn"]).get(name)
    is_operation = callable(value) and not inspect.isclass(value)
    if value is None or name.startswith("_") or is_operation or inspect.ismodule(value):
        raise MissingNameError.here(f"Tilewright's ttnn does not have 'ttnn.types.{name}'")
    return value
