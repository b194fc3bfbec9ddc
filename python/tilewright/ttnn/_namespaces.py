"""The parts of `ttnn` that have names of their own, such as `ttnn.transformer`."""

from __future__ import annotations

import sys
import types
from typing import Any

from tilewright._errors import BadValueError, MissingNameError


def lacking(owner: str, name: str) -> MissingNameError:
    return MissingNameError.here(f"Tilewright's ttnn does not have '{owner}.{name}'")


def name_what_is_missing(module: types.ModuleType) -> None:
    """A name that the module does not have becomes an error which says that we lack it."""

    def missing(name: str) -> Any:
        raise lacking(module.__name__.removeprefix("tilewright."), name)

    vars(module)["__getattr__"] = missing


def _new_namespace(name: str) -> types.ModuleType:
    """A program can import it, as `from ttnn.transformer import ...` does."""
    module = sys.modules[f"tilewright.{name}"] = types.ModuleType(f"tilewright.{name}")
    if sys.modules.get("ttnn") is sys.modules["tilewright.ttnn"]:
        sys.modules[name] = module
    module.__path__ = []
    name_what_is_missing(module)
    return module


def define(name: str, value: object) -> None:
    """Puts it in `ttnn` under `name`, and makes the namespaces through which that passes."""
    if not isinstance(name, str) or not name.startswith("ttnn."):
        raise BadValueError.here(f"the name of an operation must begin with 'ttnn.', not {name!r}")
    *path, last = parts = name.split(".")[1:]
    if not all(map(str.isidentifier, parts)):
        raise BadValueError.here(f"{name!r} is not a name that Python can call")
    scope: Any = sys.modules["tilewright.ttnn"]
    for depth, part in enumerate(path, 1):
        if part not in vars(scope):
            setattr(scope, part, _new_namespace(".".join(["ttnn", *path[:depth]])))
        scope = vars(scope)[part]
        if not isinstance(scope, types.ModuleType):
            raise BadValueError.here(f"cannot register '{name}': '{part}' is not a namespace")
    if last in vars(scope):
        raise BadValueError.here(f"cannot register '{name}': the name is taken")
    setattr(scope, last, value)


def redefine(name: str, value: object) -> None:
    scope, _, last = name.rpartition(".")
    setattr(sys.modules[f"tilewright.{scope}"], last, value)
