from collections.abc import Sequence

from tilewright._errors import Location
from tilewright._runtime import Chip, DataType, Program, Tensor

L1_ALIGNMENT: int
SEMAPHORES_PER_CORE: int

_Rectangles = Sequence[tuple[int, int, int, int]]

class Kernel:
    defines: dict[str, str]
    include_paths: list[str]
    compile_time_args: list[int]
    named_compile_time_args: dict[str, int]
    runtime_args: list[list[int]]
    common_runtime_args: list[int]
    def __init__(self, name: str, path: str, source: bytes, nodes: _Rectangles, /) -> None: ...
    def move_data(self, on_ncrisc: bool, noc: int, shares_noc: bool) -> None: ...
    def compute(
        self, phases: int, fp32_dst: bool, full_sync: bool, approximate: bool, precise_pack: bool
    ) -> None: ...

class CircularBuffer:
    unpack_to_dst: bool
    alias_of: int | None
    def __init__(
        self,
        index: int,
        location: Location | None,
        format: DataType,
        page_bytes: int,
        pages: int,
        nodes: _Rectangles,
        tile: tuple[int, int],
    ) -> None: ...
    def place_on(self, tensor: int, offset: int, /) -> None: ...

class Semaphore:
    def __init__(self, id: int, initial: int, nodes: _Rectangles, /) -> None: ...

def assemble(
    location: Location | None,
    grid: tuple[int, int],
    kernels: Sequence[Kernel],
    buffers: Sequence[CircularBuffer],
    semaphores: Sequence[Semaphore],
    tensors: Sequence[str],
) -> Program: ...

class Buffer:
    address: int
    pages: int
    page_stride: int
    bank_bytes: int
    accessor_words: list[int]

def buffer_of(tensor: Tensor, /) -> Buffer: ...
def page_bytes(tensor: Tensor, /) -> int: ...
def translated(chip: Chip, x: int, y: int, /) -> tuple[int, int]: ...
def dram_banks(chip: Chip, /) -> int: ...
def dram_alignment(chip: Chip, /) -> int: ...
