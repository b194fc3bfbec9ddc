from collections.abc import Callable, Sequence
from enum import Enum

import numpy as np
from numpy.typing import NDArray

from tilewright._runtime import Severities
from tilewright._trace import Report

SLOTS: list[str]
WAITS: list[str]
TEST_LIBRARY: str

class Type(Enum):
    float32 = ...
    bfloat16 = ...
    int32 = ...
    uint32 = ...
    int16 = ...
    uint16 = ...
    int8 = ...
    uint8 = ...
    float16 = ...
    float8_e5m2 = ...
    float8_e4m3 = ...

class Number:
    def __init__(self, value: float, type: Type, /) -> None: ...

class Tensor:
    def __init__(
        self,
        bytes: NDArray[np.uint8],
        type: Type,
        sizes: Sequence[int],
        strides: Sequence[int] | None,
        writable: bool,
        padding: Number,
    ) -> None: ...

class RunOptions:
    index_space: Sequence[int]
    cuts: Sequence[int] | None
    boxes: int | None
    threads: int
    most_bundles: int | None
    severities: Severities
    keep_events: bool

class Issued:
    bundles: int
    empty: int
    by_slot: list[int]
    cycles: int
    waits: list[int]

class Loop:
    file: bytes
    line: int
    first: int
    last: int
    is_hardware: bool
    trips: int
    iterations: int
    own: Issued

class Line:
    file: bytes
    line: int
    issued: Issued

class Bundles:
    all: Issued
    boxes: int
    loops: list[Loop]
    lines: list[Line]

class Kernel:
    march: str
    def __init__(self, object: bytes, path: bytes, march: str | None) -> None: ...
    def run(
        self,
        arguments: Sequence[Number | Tensor],
        options: RunOptions,
        print: Callable[[bytes], object],
        /,
    ) -> Report: ...

class KernelLibrary:
    def __init__(self, path: bytes, /) -> None: ...
    def guids(self, march: str | None) -> list[bytes]: ...
    def run(
        self,
        guid: str,
        march: str | None,
        inputs: Sequence[tuple[Tensor, int]],
        outputs: Sequence[tuple[Tensor, int]],
        params: bytes,
        options: RunOptions,
        print: Callable[[bytes], object],
    ) -> Report: ...

def bundles_of(report: Report, /) -> Bundles: ...
def read_file(path: bytes, /) -> bytes: ...
def simd_targets() -> list[int]: ...
def use_simd_target(target: int, /) -> None: ...
