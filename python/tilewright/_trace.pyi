from collections.abc import Callable, Sequence

ENABLED: bool
EVENT_CATEGORIES: list[str]

class Operation:
    name: str
    device_operation: str
    factory: str
    attributes: str
    inputs: list[str]
    outputs: list[str]
    cache_hit: bool
    ideal_compute_cycles: int
    ideal_bandwidth_cycles: int

class Report:
    operation: Operation | None
    name: str
    chip: str
    device: int | None
    nodes: int
    cycles: int
    seconds: float
    l1_bytes: int
    dram_bytes_read: int
    dram_bytes_written: int
    sources: dict[str, str]
    has_timeline: bool

# The rest exist only if ENABLED.

_Launches = Sequence[Sequence[Report]]
_Read = Callable[[bytes], bytes]
_Write = Callable[[bytes], object]

def perf_summary(report: Report, number: int, /) -> str: ...
def line_profile(report: Report, read: _Read, colour: bool, /) -> str: ...
def zone_profile(report: Report, /) -> str: ...
def figures(report: Report, /) -> str: ...
def mesh_summary(launch: Sequence[Report], /) -> str: ...
def mesh_figures(launch: Sequence[Report], /) -> str: ...
def records(report: Report, /) -> str: ...
def write_perfetto(launches: _Launches, write: _Write, /) -> None: ...
def write_chrome_trace(launches: _Launches, write: _Write, /) -> None: ...
def write_event_log(launches: _Launches, categories: set[str], write: _Write, /) -> None: ...
def write_device_log(
    launch: Sequence[Report], number: int, origin: int, write: _Write, /
) -> None: ...
def write_page(
    launches: _Launches, title: bytes, failure: bytes, read: _Read, write: _Write, /
) -> None: ...
