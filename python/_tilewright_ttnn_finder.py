"""Supplies the top-level `ttnn` and `utils`, but only where no other code has those names.

Python imports this at start-up, through a .pth file, so it imports almost nothing itself.
"""

from __future__ import annotations

import sys
from importlib.machinery import ModuleSpec

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import ModuleType

_PACKAGES = {"ttnn": "tilewright.ttnn", "utils": "ttl.utils"}


def install(name: str) -> None:
    """Registers our package as `name`. Its submodules go with it, so none is loaded twice."""
    package = _PACKAGES[name]
    __import__(package)
    for loaded, module in list(sys.modules.items()):
        if loaded == package or loaded.startswith(f"{package}."):
            sys.modules[name + loaded.removeprefix(package)] = module


class _Fallback:
    def find_spec(
        self, name: str, path: object = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name not in _PACKAGES:
            return None
        # In a program that has nothing to do with TT-Lang, a missing `utils` stays missing.
        if name == "utils" and "ttl" not in sys.modules and "ttnn" not in sys.modules:
            return None
        # A folder without code, such as a tt-metal checkout's `ttnn`, is found but has no origin.
        # A user's own `utils` may well be one.
        for finder in sys.meta_path:
            found = None if finder is self else finder.find_spec(name, None)
            if found and (found.origin or found.loader or name == "utils"):
                return None
        return ModuleSpec(name, self)  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        install(module.__name__)


sys.meta_path.insert(0, _Fallback())
