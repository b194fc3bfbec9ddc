from collections.abc import Mapping, Sequence

from tilewright._errors import Location
from tilewright._runtime import Compilation, Program

class Options:
    def values(self) -> dict[str, bool | int]: ...
    def apply(
        self, words: Sequence[str], origin: str, strict: bool, location: Location | None
    ) -> None: ...

def option_help() -> str: ...
def with_resources(
    program: Program, semaphores: Sequence[object], kernels: Mapping[str, object]
) -> Program: ...
def compile(
    module: object,
    options: Options,
    initial_path: str | None,
    final_path: str | None,
    every_pass: bool,
    locations: bool,
) -> Compilation: ...
