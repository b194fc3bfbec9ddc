"""Compiler flags as an object, for programs that build or check them."""

from __future__ import annotations

import sys
from dataclasses import dataclass
from typing import Any

from tilewright import _compiler
from tilewright._errors import MissingNameError
from ttl._settings import answer_command_line


@dataclass(frozen=True)
class CompilerOptions:
    """Each option is an attribute, under its name in the pipeline: `maximize_dst`, for one."""

    _words: tuple[str, ...] = ()

    @staticmethod
    def from_string(options: str | None = None) -> CompilerOptions:
        words = (options or "").split()
        _compiler.Options().apply(words, "the string", True, None)
        return CompilerOptions(tuple(words))

    @staticmethod
    def from_argv() -> CompilerOptions:
        answer_command_line()
        return CompilerOptions(tuple(sys.argv[1:]))

    def merge(self, override: CompilerOptions) -> CompilerOptions:
        """What `override` does not mention stays as it is here."""
        return CompilerOptions(self._words + override._words)

    def _values(self) -> dict[str, bool | int]:
        options = _compiler.Options()
        options.apply(self._words, "the command line", False, None)
        return {name.replace("-", "_"): value for name, value in options.values().items()}

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name not in self._values():
            raise MissingNameError.here(f"there is no compiler option '{name}'")
        return self._values()[name]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, CompilerOptions) and self._values() == other._values()

    def __hash__(self) -> int:
        return hash(tuple(self._values().values()))
