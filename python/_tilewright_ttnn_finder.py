"""Makes `import ttnn` give Tilewright's stand-in, but only where no real ttnn is installed.

Python imports this at start-up, through a .pth file, so it imports almost nothing itself.
"""

from __future__ import annotations

import sys
from importlib.machinery import ModuleSpec

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import ModuleType


class _Fallback:
    def find_spec(
        self, name: str, path: object = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name != "ttnn":
            return None
        # Finders that were added after this one, such as an editable install's, come first too.
        later = sys.meta_path[sys.meta_path.index(self) + 1 :]
        if any(finder.find_spec(name, None) for finder in later):
            return None
        return ModuleSpec(name, self)  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        from tilewright import ttnn

        sys.modules["ttnn"] = ttnn


sys.meta_path.append(_Fallback())
