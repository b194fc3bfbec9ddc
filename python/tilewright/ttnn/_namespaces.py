"""The parts of `ttnn` that have names of their own, such as `ttnn.transformer`."""

from __future__ import annotations

import sys
import types
from typing import Any

from tilewright._errors import BadValueError, MissingNameError


class Namespace(types.ModuleType):
    def __getattr__(self, name: str) -> Any:
        raise MissingNameError.here(f"Tilewright's ttnn does not have '{self.__name__}.{name}'")


def define(name: str, value: object) -> None:
    """Puts it in `ttnn` under `name`, and makes the namespaces through which that passes."""
    if not isinstance(name, str) or not name.startswith("ttnn."):
        raise BadValueError.here(f"the name of an operation must begin with 'ttnn.', not {name!r}")
    *path, last = parts = name.split(".")[1:]
    if not all(map(str.isidentifier, parts)):
        raise BadValueError.here(f"{name!r} is not a name that Python can call")
    scope: Any = sys.modules["tilewright.ttnn"]
    for depth, part in enumerate(path, 1):
        scope = vars(scope).setdefault(part, Namespace(".".join(["ttnn", *path[:depth]])))
        if not isinstance(scope, types.ModuleType):
            raise BadValueError.here(f"cannot register '{name}': '{part}' is not a namespace")
    if last in vars(scope):
        raise BadValueError.here(f"cannot register '{name}': the name is taken")
    setattr(scope, last, value)
