"""What the command line and the environment say about a compilation."""

from __future__ import annotations

import json
import os
import sys
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

from tilewright import __version__, _checks
from tilewright._card.export import write_kernels
from tilewright._errors import BadTypeError, Error, Location
from tilewright._runtime import Compilation, Program
from ttl._frontend import ir
from ttl._frontend.prints import is_printing


def is_set(variable: str) -> bool:
    return os.environ.get(variable, "0") not in ("", "0")


def answer_command_line() -> None:
    """Prints and exits if the script was asked for the options or the version."""
    if "--ttl-help" in sys.argv:
        from tilewright import _compiler

        print(_compiler.option_help(), end="")
        sys.exit(0)
    if "--ttl-version" in sys.argv:
        print(f"Tilewright {__version__}")
        sys.exit(0)


class Settings(NamedTuple):
    """Compiler settings. All are in the cache's key, so a change between calls takes effect."""

    own_flags: str
    variable_flags: str
    command_line: tuple[str, ...]
    initial_path: str | None
    final_path: str | None
    kernel_folder: str | None
    every_pass: bool
    locations: bool
    printing: bool
    keeps_constants: bool

    @staticmethod
    def now(own_flags: object) -> Settings:
        if not isinstance(own_flags, str | None):
            raise BadTypeError.here(
                f"options= must be a string of flags, not {type(own_flags).__name__}"
            )
        return Settings(
            own_flags or "",
            os.environ.get("TTLANG_COMPILER_OPTIONS", ""),
            tuple(sys.argv[1:]),
            os.environ.get("TTLANG_INITIAL_MLIR") or None,
            os.environ.get("TTLANG_FINAL_MLIR") or None,
            os.environ.get("TILEWRIGHT_KERNEL_DIR") or None,
            "TTLANG_VERBOSE_PASSES" in os.environ,
            is_set("TTLANG_DEBUG_LOCATIONS"),
            is_printing(),
            is_set("TILEWRIGHT_CONSTANT_ARGUMENTS"),
        )

    @property
    def lifts_numbers(self) -> bool:
        """A dump of the IR is written at each call, so it can as well show that call's numbers."""
        return not (self.keeps_constants or self.initial_path or self.final_path)

    def compile(self, name: str, module: ir.Op, flags_location: Location | None) -> Program:
        """`flags_location` is where options= was given, if not at the call."""
        # The script's own arguments, which differ from run to run, stay out of the key.
        words = self.command_line if any("ttl-" in word for word in self.command_line) else ()
        key = ascii(
            (ir.structure_of(module), self._replace(command_line=words, kernel_folder=None))
        )
        shows_ir = self.initial_path or self.final_path or self.every_pass
        compilation = None if shows_ir else Compilation.load(key)
        if compilation is None:
            compilation = self._run_compiler(module, flags_location)
            compilation.store(key)
        compilation.report(_checks.severities())
        if self.kernel_folder:
            _write_kernels(Path(self.kernel_folder, quote(name, safe="")), compilation.program)
        return compilation.program

    def _run_compiler(self, module: ir.Op, flags_location: Location | None) -> Compilation:
        from tilewright import _compiler

        options = _compiler.Options()
        options.apply(self.own_flags.split(), "options=", True, flags_location)
        options.apply(self.variable_flags.split(), "TTLANG_COMPILER_OPTIONS", True, None)
        words = [word.encode(errors="replace").decode() for word in self.command_line]
        options.apply(words, "the command line", False, None)
        return _compiler.compile(
            module, options, self.initial_path, self.final_path, self.every_pass, self.locations
        )


def _pipe_graph(program: Program) -> str:
    fields = ("source", "first", "last", "buffers", "semaphores", "mailbox")
    graph = {
        "version": 1,
        "semaphores": program.semaphores,
        "scratch_bytes": program.scratch_bytes,
        "pipes": [{name: getattr(pipe, name) for name in fields} for pipe in program.pipes],
    }
    if program.spans_mesh:
        graph |= {"version": 2, "mesh": program.export()["mesh"]}
    return json.dumps(graph, indent=2) + "\n"


def _write_kernels(folder: Path, program: Program) -> None:
    try:
        write_kernels(folder, program)
        if program.pipes or program.spans_mesh:
            (folder / "pipes.json").write_text(_pipe_graph(program), encoding="utf-8")
    except OSError as problem:
        raise Error.here(f"cannot write the kernels to TILEWRIGHT_KERNEL_DIR: {problem}") from None
