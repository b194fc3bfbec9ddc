"""Replays the published latencies and bandwidths of the fabric between chips.

The table fabric.csv is this project's. Its figures are Tenstorrent's: those that tt-metal's
regression tests expect at commit 9231910 (2026-02-03), in the files `golden_latency_*.csv` and
`golden_bandwidth_summary_*.csv` of tests/tt_metal/tt_metal/perf_microbenchmark/routing/golden.
"""

import csv
import os
import statistics
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

import tilewright
import ttnn

from .fabric_flows import Chip, Flow, Mesh, flows_of
from .launch import Core, buffer, core_set, data_movement, kernel, microseconds, noc_coordinates
from .launch import rectangle as cores_of

MEDIAN_LIMIT = 0.10

SYSTEMS = {"t3k": ("wormhole", 2, 4), "p150_x4": ("blackhole", 2, 2), "galaxy": ("wormhole", 8, 4)}
CONFIGS = {
    "NeighborExchange": ttnn.FabricConfig.FABRIC_1D_NEIGHBOR_EXCHANGE,
    "Linear": ttnn.FabricConfig.FABRIC_1D,
    "Ring": ttnn.FabricConfig.FABRIC_1D_RING,
    "Mesh": ttnn.FabricConfig.FABRIC_2D,
    "Torus": ttnn.FabricConfig.FABRIC_2D_TORUS_XY,
}
COMMANDS = ["write", "fused", "scatter"]

LOOP_CYCLES = {"wormhole": 50, "blackhole": 35}
"""What the measured kernel spends on each packet beside sending it; it keeps its flows in L1."""


@dataclass(frozen=True)
class Row:
    system: str
    test: str
    topology: str
    command: str
    links: int
    bytes: int
    packet_bytes: int
    value: float
    unit: str

    @property
    def held_out(self) -> bool:
        """No parameter may be fitted to such a row."""
        return self.system == "galaxy" or self.links > 1

    @property
    def mesh(self) -> Mesh:
        _, rows, columns = SYSTEMS[self.system]
        if self.topology == "Ring":  # It runs round the rim of the mesh.
            return Mesh(1, 2 * (rows + columns - 2), self.topology)
        return Mesh(rows, columns, self.topology)

    def __str__(self) -> str:
        return f"{self.system}-{self.test}-{self.command}-{self.bytes}x{self.links}"


def read_rows() -> list[Row]:
    with Path(__file__).with_suffix(".csv").open(encoding="utf-8", newline="") as file:
        _, *lines = csv.reader(file)
    return [
        Row(system, test, topology, command, int(links), int(size), int(most), float(value), unit)
        for system, test, topology, command, links, size, most, value, unit in lines
    ]


@contextmanager
def _opened(row: Row) -> Iterator[ttnn.MeshDevice]:
    routers = ttnn.FabricRouterConfig()
    routers.max_packet_payload_size_bytes = row.packet_bytes
    with mock.patch.dict(os.environ, TILEWRIGHT_CHIP=SYSTEMS[row.system][0]):
        ttnn.set_fabric_config(CONFIGS[row.topology], router_config=routers)
        device = ttnn.open_mesh_device(ttnn.MeshShape(row.mesh.rows, row.mesh.columns))
        try:
            yield device
        finally:
            ttnn.close_mesh_device(device)
            ttnn.set_fabric_config(ttnn.FabricConfig.DISABLED)


def _connect(
    device: ttnn.MeshDevice, flow: Flow, link: int, program: ttnn.ProgramDescriptor, core: Core
) -> list[int]:
    ends = (flow.source, flow.neighbour)
    source, target = (device.get_fabric_node_id(ttnn.MeshCoordinate(*chip)) for chip in ends)
    return ttnn.setup_fabric_connection(source, target, link, program, ttnn.CoreCoord(*core))


def _launch(
    row: Row,
    result: ttnn.Tensor,
    chips: Sequence[Chip],
    describe: Callable[[Chip], ttnn.ProgramDescriptor],
) -> int:
    programs = ttnn.MeshProgramDescriptor()
    for chip in chips:
        program = describe(chip)
        program.kernels[0].defines += ttnn.get_fabric_kernel_defines()
        place = ttnn.MeshCoordinate(*chip)
        programs[ttnn.MeshCoordinateRange(place, place)] = program
    # Like the benchmarks, the kernels move whatever L1 holds, and nothing reads it.
    ignored = "card", "unwritten", "unwritten_output", "race", "equal_writes", "early_packet"
    with tilewright.checks(**dict.fromkeys(ignored, "off")):
        ttnn.generic_op([result, result], programs)
    return tilewright.last_run().cycles


def _words(device: ttnn.MeshDevice) -> ttnn.Tensor:
    return ttnn.zeros((1, 8), ttnn.uint32, ttnn.ROW_MAJOR_LAYOUT, device)


def latency(device: ttnn.MeshDevice, row: Row) -> float:
    """Half a round trip between neighbours, without the time that the answer takes to issue."""
    pair, core = [(0, 0), (0, 1)], (0, 0)
    result = _words(device)
    semaphore = ttnn.create_global_semaphore(device, core_set([core]), 0)
    common = [row.bytes, ttnn.get_global_semaphore_address(semaphore), result.buffer_address()]

    def describe(chip: Chip) -> ttnn.ProgramDescriptor:
        program = ttnn.ProgramDescriptor(cbs=[buffer(index, [core], 2) for index in (0, 1)])
        flow = row.mesh.unicast(chip, pair[1 - chip[1]])
        words = {core: [chip[1], *_connect(device, flow, 0, program, core), *flow.route]}
        fused = row.command == "fused"
        program.kernels = [
            kernel("fabric_echo", words, data_movement(0), result, common, FUSED=fused)
        ]
        return program

    _launch(row, result, pair, describe)
    waited, answering = (ttnn.to_numpy(each)[0, 0] for each in ttnn.get_device_tensors(result)[:2])
    return 1e3 * microseconds(int(waited - answering) / 2)


def _stream(device: ttnn.MeshDevice, row: Row, flows: list[Flow], packets: int) -> int:
    """Each link and sender has a kernel. In one column, they share the fewest links of the NoC."""
    cores = cores_of(8, 8)
    semaphores = [ttnn.create_global_semaphore(device, core_set(cores), 0) for _ in range(2)]
    common = [packets, row.bytes, *map(ttnn.get_global_semaphore_address, semaphores)]
    awaited = Counter((chip, flow.sender) for flow in flows for chip in flow.receivers)
    grid = ttnn.CoreRangeSet([ttnn.CoreRange(ttnn.CoreCoord(0, 0), ttnn.CoreCoord(*cores[-1]))])

    def describe(chip: Chip) -> ttnn.ProgramDescriptor:
        formats = [[ttnn.CBFormatDescriptor(index, ttnn.bfloat16, 2048)] for index in (0, 1)]
        program = ttnn.ProgramDescriptor(cbs=[ttnn.CBDescriptor(16384, grid, f) for f in formats])
        arguments = {}
        for sender in {flow.sender for flow in flows}:
            own = [flow for flow in flows if (flow.source, flow.sender) == (chip, sender)]
            ways = {flow.neighbour: flow for flow in own}
            for link in range(row.links):
                core = (0, 2 * link + sender)
                words = arguments[core] = [awaited[chip, sender], len(own), len(ways)]
                for flow in ways.values():
                    words += _connect(device, flow, link, program, core)
                for flow in own:
                    target = noc_coordinates(device, [(flows.index(flow) % 8, 1 + link)])
                    words += [list(ways).index(flow.neighbour), *target, *flow.route]
        defines = {
            "COMMAND": COMMANDS.index(row.command),
            "LOOP_CYCLES": LOOP_CYCLES[SYSTEMS[row.system][0]],
        }
        program.kernels = [
            kernel("fabric_stream", arguments, data_movement(0), None, common, **defines)
        ]
        return program

    return _launch(row, _words(device), row.mesh.chips(), describe)


def bandwidth(device: ttnn.MeshDevice, row: Row) -> float:
    """Of the link that most flows cross.

    The benchmarks send so many packets that their start does not count. Here the time of a short
    run is taken from that of a longer one.
    """
    flows = list(flows_of(row.test, row.mesh))
    most = max(Counter(link for flow in flows for link in flow.links).values())
    packets = max(16, 64 // most)
    short, long = (_stream(device, row, flows, count) for count in (packets, 2 * packets))
    return most * packets * row.bytes / microseconds(long - short) / 1e3


def replay(row: Row) -> float:
    """The simulator's figure, in the row's unit."""
    with _opened(row) as device:
        return latency(device, row) if row.unit == "ns" else bandwidth(device, row)


def report(each_row: bool) -> bool:
    """Prints the errors by system and topology. Returns whether their medians are good enough."""
    groups: dict[tuple[str, str, str], list[float]] = defaultdict(list)
    for row in read_rows():
        figure = replay(row)
        error = figure / row.value - 1
        if each_row:
            print(f"{row!s:<62}{row.value:>8.4g}{figure:>8.4g} {row.unit:<5}{error:>+7.1%}")
        use = "held out" if row.held_out else "fitted"
        kind = "latency" if row.unit == "ns" else "bandwidth"
        for group in ((use, row.system, kind), (use, "all", ""), ("all", "", "")):
            groups[group].append(abs(error))
    print(f"{'':<31}{'rows':>6}{'median':>8}{'90%':>8}{'worst':>8}")
    for (use, system, kind), errors in sorted(groups.items()):
        figures = statistics.median(errors), statistics.quantiles(errors, n=10)[-1], max(errors)
        print(f"{use:<10}{system:<10}{kind:<11}{len(errors):>6}", *(f"{f:>7.1%}" for f in figures))
    return all(statistics.median(errors) <= MEDIAN_LIMIT for errors in groups.values())
