import enum
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tilewright._errors import Location, Note
from tilewright._trace import Report

def render(message: str, location: Location | None, notes: Iterable[Note], hint: str) -> str: ...
def check_defaults() -> dict[str, str]: ...

class Severities:
    def apply(self, settings: str, origin: str, /) -> None: ...
    def report(
        self, check: str, message: str, location: Location | None, notes: Iterable[Note], hint: str
    ) -> None: ...

class DataType(enum.Enum):
    FLOAT32 = 0
    BFLOAT16 = 1
    BFLOAT8_B = 2
    BFLOAT4_B = 3
    INT32 = 4
    UINT32 = 5
    UINT16 = 6
    UINT8 = 7

def element_bytes(dtype: DataType, /) -> int: ...
def tile_bytes(dtype: DataType, tile: tuple[int, int] = ...) -> int: ...
def is_tile(tile: tuple[int, int], /) -> bool: ...
def why_not_multiplied(
    left: tuple[int, int], right: tuple[int, int], transposed: bool, /
) -> str: ...
def why_not_transposed(tile: tuple[int, int], /) -> str: ...
def why_not_broadcast(tile: tuple[int, int], /) -> str: ...

class Layout(enum.Enum):
    TILE = 0
    ROW_MAJOR = 1

class TileFunction:
    name: str
    operands: int
    parameters: str
    takes_float_parameters: bool
    exported: bool

def tile_functions() -> list[TileFunction]: ...

class PipeSpec:
    source: list[int]
    first: list[int]
    last: list[int]
    buffers: list[str]
    semaphores: list[int]
    mailbox: int

class Program:
    pipes: list[PipeSpec]
    semaphores: list[int]
    has_wide_dst: bool
    spans_mesh: bool
    scratch_bytes: int
    def may_write(self, tensor: int, /) -> bool: ...
    sources: dict[str, str]
    def export(self) -> dict[str, Any]: ...
    def with_arguments(self, words: Sequence[int], /) -> Program: ...

class Compilation:
    program: Program
    def report(self, severities: Severities, /) -> None: ...
    def store(self, key: str, /) -> None: ...
    @staticmethod
    def load(key: str, /) -> Compilation | None: ...

class Chip:
    name: str
    grid: tuple[int, int]
    usable_l1: int
    cancellation_fault: bool
    circular_buffers: int
    clock_ghz: float

def chip_named(name: str, /) -> Chip: ...

class Numerics(enum.Enum):
    chip = 0
    fast = 1
    exact = 2

class PrecisionStudy:
    def report(self) -> str: ...

class LaunchOptions:
    threads: int
    numerics: Numerics
    check_values: bool
    keep_events: bool
    spin_limit: int
    print_cores: str
    severities: Severities
    takes_snapshot: bool
    def study_precision(
        self,
        study: PrecisionStudy,
        caller: Location | None,
        declared_buffers: Iterable[Location | None],
        with_wide_dst: Program | None,
    ) -> None: ...

class FabricConfig(enum.Enum):
    DISABLED = ...
    FABRIC_1D_NEIGHBOR_EXCHANGE = ...
    FABRIC_1D = ...
    FABRIC_1D_RING = ...
    FABRIC_2D = ...
    FABRIC_2D_TORUS_X = ...
    FABRIC_2D_TORUS_Y = ...
    FABRIC_2D_TORUS_XY = ...
    CUSTOM = ...

class Topology:
    rows: int
    columns: int
    config: FabricConfig
    def __init__(
        self, rows: int, columns: int, config: FabricConfig, packet_bytes: int = 0, links: int = 0
    ) -> None: ...

class FabricNode:
    def __init__(self, mesh: int, chip: int) -> None: ...

class Fabric:
    links: int
    payload_bytes: int
    header_bytes: int
    def __init__(self, chip: Chip, topology: Topology) -> None: ...
    def direction(self, source: FabricNode, target: FabricNode) -> int | None: ...
    def link_indices(self, source: FabricNode, target: FabricNode) -> list[int]: ...
    def defines(self, for_mesh: bool) -> list[tuple[str, str]]: ...
    def connection_arguments(
        self, source: FabricNode, target: FabricNode, link: int, semaphore: Callable[[], int]
    ) -> list[int]: ...
    def manager_arguments(
        self,
        source: FabricNode,
        targets: Sequence[FabricNode],
        links: Sequence[int],
        semaphore: Callable[[], int],
    ) -> list[int]: ...

class Device:
    chip: Chip
    size: int
    topology: Topology
    has_one_axis: bool
    is_open: bool
    is_capturing: bool
    def __init__(self, chip: Chip, topology: Topology = ..., /) -> None: ...
    def node_of(self, index: int, /) -> int: ...
    def part(self, indices: Sequence[int], /) -> Device: ...
    def indices_in(self, other: Device, /) -> list[int]: ...
    def submesh(self, rows: int, columns: int, top: int, left: int, /) -> Device: ...
    def reshape(self, rows: int, columns: int, /) -> None: ...
    def close(self) -> None: ...
    def reserve_small_l1(self, size: int, /) -> None: ...
    def require_open(self) -> None: ...
    def launch(
        self,
        programs: Program | Sequence[Program | None],
        tensors: Sequence[Tensor],
        options: LaunchOptions,
        /,
    ) -> list[Report]: ...
    def usage(self, in_dram: bool, small: bool, /) -> tuple[int, int, int, int]: ...

# The corners of its grid's ranges, its shape, its orientation and its distribution.
_Shards = tuple[Sequence[Sequence[int]], Sequence[int], int, int]

class MemoryConfig:
    parts: tuple[str, str, _Shards | None, _Shards | None]
    def __init__(
        self, layout: str, space: str, shards: _Shards | None, nd_shards: _Shards | None
    ) -> None: ...

class Tensor:
    shape: list[int]
    padded_shape: list[int]
    dtype: DataType
    layout: Layout
    tile: tuple[int, int]
    memory: MemoryConfig
    device: Device | None
    chips: int
    chosen_chips: list[int]
    is_allocated: bool
    unwritten_pages: tuple[int, int]
    allocated_at: tuple[str, int, int, int]
    def __init__(
        self,
        shape: Sequence[int],
        dtype: DataType,
        layout: Layout,
        device: Device | None,
        memory: MemoryConfig,
        tile: tuple[int, int] = ...,
    ) -> None: ...
    def mark_unwritten(self, location: tuple[str, int, int, int] | None) -> None: ...
    def on_chips(self, indices: Sequence[int], /) -> Tensor: ...
    def on_all_chips(self) -> Tensor: ...
    def like(self, device: Device | None, memory: MemoryConfig, chips_on_host: int) -> Tensor: ...
    def alias(self) -> Tensor: ...
    def deallocate(self, force: bool, location: tuple[str, int, int, int] | None) -> None: ...
    is_lost_to_trace: bool
    def view_as(self, shape: Sequence[int], /) -> Tensor | None: ...
    def copy_from(self, other: Tensor, /) -> None: ...
    def copy_pages(self, to: int, other: Tensor, first: int, count: int, /) -> None: ...
    def shares_storage(self, other: Tensor, /) -> bool: ...
    def write(self, elements: NDArray[np.uint8], /) -> None: ...
    def write_rounded(self, elements: NDArray[np.uint8], /) -> None: ...
    def read(self, elements: NDArray[np.uint8], /) -> None: ...

class ComputeKernelConfig:
    def __init__(
        self, phases: int, approximate: bool, fp32_dst: bool, accumulates: bool, full_sync: bool, /
    ) -> None: ...

class GlobalSemaphore:
    def __init__(self, words: Tensor, /) -> None: ...

class Opaque:
    def __init__(self, description: str, /) -> None: ...

class Trace:
    def __init__(self, device: Device, /) -> None: ...
    def end(self) -> None: ...
    def replay(self, options: LaunchOptions, after: Callable[[list[Report]], None], /) -> None: ...

class Instance:
    type: str
    members: list[object]
    def __init__(self, type: str, members: list[object], /) -> None: ...

class TypeInfo:
    names: list[str]
    doc: str
    enumerators: list[tuple[str, int]]
    members: list[tuple[str, str]]
    defaults: dict[str, object]
    def check(self, index: int, value: object) -> None: ...

def registered_types() -> list[TypeInfo]: ...

class OperationInfo:
    names: list[str]
    doc: str
    parameters: list[str]
    keyword_aliases: dict[str, str]
    overwritten: str
    spans_mesh: bool

def registered_operations() -> list[OperationInfo]: ...
def load_operations(path: bytes, /) -> None: ...
def invoke(
    name: str,
    arguments: list[object],
    keywords: dict[str, object],
    options: LaunchOptions,
    host: object,
    /,
) -> Any: ...
def cached_programs(device: Device, /) -> int: ...
def clear_cache(device: Device, /) -> None: ...
def enable_cache(device: Device, on: bool, /) -> None: ...
def allow_misses(device: Device, on: bool, /) -> None: ...
def activation_names() -> list[str]: ...
def shared_keywords() -> dict[str, str]: ...
def check_shared(name: str, tensors: dict[str, object], shared: dict[str, object]) -> None: ...
def deliver_shared(
    name: str, result: list[object], shared: dict[str, object], options: LaunchOptions, host: object
) -> object: ...
