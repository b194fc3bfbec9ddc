"""The host's side of the fabric: its settings, its routes, and the arguments of connections.

As on a card, the settings are the process's. A mesh takes them when it is opened, and the functions
that ask about routes mean the mesh that was opened last.
"""

from __future__ import annotations

import enum
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from tilewright import _launch, _runtime
from tilewright._errors import BadValueError
from tilewright._runtime import FabricConfig as FabricConfig
from tilewright.ttnn._checks import optional, require
from tilewright.ttnn._cores import CoreCoord, CoreRange, CoreRangeSet
from tilewright.ttnn._descriptors import CoreType, ProgramDescriptor, SemaphoreDescriptor
from tilewright.ttnn._fields import Record, field, items, word, words
from tilewright.ttnn._runtime_settings import FabricReliabilityMode, FabricTensixConfig

_SEMAPHORES_PER_CORE = 16


class FabricUDMMode(enum.Enum):
    DISABLED = 0
    ENABLED = 1


class FabricManagerMode(enum.Enum):
    ENABLED = 0
    INIT_FABRIC = 1
    TERMINATE_FABRIC = 2
    DEFAULT = 3


class FabricRouterConfig(Record):
    max_packet_payload_size_bytes: int | None = field(word, init=False)


class MeshId(int):
    def __new__(cls, value: int) -> MeshId:
        return super().__new__(cls, word("ttnn.MeshId: 'value'", value))


@dataclass(frozen=True, order=True)
class FabricNodeId:
    """There is one mesh, number 0. Its chips are numbered row by row."""

    mesh_id: MeshId
    chip_id: int

    def __post_init__(self) -> None:
        require("FabricNodeId", "mesh_id", self.mesh_id, MeshId)
        word("ttnn.FabricNodeId: 'chip_id'", self.chip_id)


@dataclass
class _Settings:
    config: FabricConfig = FabricConfig.DISABLED
    links: int = 0
    packet_bytes: int = 0
    has_mux: bool = False
    opened: _runtime.Topology | None = None


_settings = _Settings()


def set_fabric_config(
    config: FabricConfig,
    reliability_mode: FabricReliabilityMode | None = FabricReliabilityMode.STRICT_INIT,
    num_planes: int | None = None,
    fabric_tensix_config: FabricTensixConfig | None = FabricTensixConfig.DISABLED,
    fabric_udm_mode: FabricUDMMode | None = FabricUDMMode.DISABLED,
    fabric_manager_mode: FabricManagerMode | None = FabricManagerMode.DEFAULT,
    router_config: FabricRouterConfig | None = None,
) -> None:
    """For the meshes that are opened afterwards. Simulated links always work, in every mode."""
    name = "set_fabric_config"
    require(name, "config", config, FabricConfig)
    optional(name, "reliability_mode", reliability_mode, FabricReliabilityMode)
    optional(name, "fabric_tensix_config", fabric_tensix_config, FabricTensixConfig)
    optional(name, "fabric_manager_mode", fabric_manager_mode, FabricManagerMode)
    if optional(name, "fabric_udm_mode", fabric_udm_mode, FabricUDMMode) is FabricUDMMode.ENABLED:
        raise BadValueError.here("Tilewright does not implement FabricUDMMode.ENABLED")
    if config is FabricConfig.CUSTOM:
        raise BadValueError.here("Tilewright does not implement FabricConfig.CUSTOM")
    routers = optional(name, "router_config", router_config, FabricRouterConfig)
    size = routers.max_packet_payload_size_bytes if routers else None
    if 0 in (size, num_planes):
        raise BadValueError.here(f"ttnn.{name}: a packet's size and 'num_planes' cannot be 0")
    links = word(f"ttnn.{name}: 'num_planes'", num_planes or 0)
    if config is not FabricConfig.DISABLED:  # A size that the chip cannot have is refused here.
        _runtime.Fabric(_launch.default_chip(), _runtime.Topology(1, 1, config, size or 0))
    _settings.config, _settings.links, _settings.packet_bytes = config, links, size or 0
    _settings.has_mux = fabric_tensix_config is FabricTensixConfig.MUX
    _settings.opened = None


def get_fabric_config() -> FabricConfig:
    return _settings.config


def topology_for(rows: int, columns: int) -> _runtime.Topology:
    """For a mesh that is being opened."""
    _settings.opened = _runtime.Topology(
        rows, columns, _settings.config, _settings.packet_bytes, _settings.links
    )
    return _settings.opened


def _fabric(function: str) -> _runtime.Fabric:
    if _settings.opened is None or _settings.config is FabricConfig.DISABLED:
        raise BadValueError.here(
            f"ttnn.{function}: no mesh with a fabric is open",
            "call ttnn.set_fabric_config(), and then ttnn.open_mesh_device()",
        )
    return _runtime.Fabric(_launch.default_chip(), _settings.opened)


def _node(function: str, argument: str, node: object) -> _runtime.FabricNode:
    checked = require(function, argument, node, FabricNodeId)
    return _runtime.FabricNode(checked.mesh_id, checked.chip_id)


def _ends(function: str, src: object, dst: object) -> list[_runtime.FabricNode]:
    return [_node(function, "src_fabric_node_id", src), _node(function, "dst_fabric_node_id", dst)]


def get_tt_fabric_max_payload_size_bytes() -> int:
    return _fabric("get_tt_fabric_max_payload_size_bytes").payload_bytes


def get_tt_fabric_packet_header_size_bytes() -> int:
    return _fabric("get_tt_fabric_packet_header_size_bytes").header_bytes


def get_eth_forwarding_direction(
    src_fabric_node_id: FabricNodeId, dst_fabric_node_id: FabricNodeId
) -> int | None:
    """Of the first hop: 0 for east, 1 for west, 2 for north and 3 for south."""
    name = "get_eth_forwarding_direction"
    return _fabric(name).direction(*_ends(name, src_fabric_node_id, dst_fabric_node_id))


def get_forwarding_link_indices(
    src_fabric_node_id: FabricNodeId, dst_fabric_node_id: FabricNodeId
) -> list[int]:
    name = "get_forwarding_link_indices"
    return _fabric(name).link_indices(*_ends(name, src_fabric_node_id, dst_fabric_node_id))


def get_fabric_kernel_defines(api_type: str = "Linear") -> list[tuple[str, str]]:
    name = "get_fabric_kernel_defines"
    if api_type not in ("Linear", "Mesh"):
        raise BadValueError.here(
            f"ttnn.{name}: 'api_type' must be 'Linear' or 'Mesh', not {api_type!r}"
        )
    return _fabric(name).defines(api_type == "Mesh")


def _with_semaphores(
    function: str, program: object, core: object, make: Callable[[Callable[[], int]], list[int]]
) -> list[int]:
    """`make` takes free semaphores of the core, which join the program if it succeeds."""
    if _settings.has_mux:
        raise BadValueError.here("Tilewright does not implement FabricTensixConfig.MUX")
    semaphores = require(function, "program_descriptor", program, ProgramDescriptor).semaphores
    place = require(function, "worker_core", core, CoreCoord)
    used = {each.id for each in semaphores if each.core_ranges and each.core_ranges.contains(place)}
    free = [number for number in range(_SEMAPHORES_PER_CORE) if number not in used]
    taken: list[int] = []

    def take() -> int:
        if len(taken) == len(free):
            raise BadValueError.here(
                f"ttnn.{function}: core {tuple(place)} has no semaphore left for a connection, "
                "which takes two"
            )
        taken.append(free[len(taken)])
        return taken[-1]

    arguments = make(take)
    cores = CoreRangeSet([CoreRange(place, place)])
    semaphores.extend(SemaphoreDescriptor(number, CoreType.WORKER, cores, 0) for number in taken)
    return arguments


def setup_fabric_connection(
    src_fabric_node_id: FabricNodeId,
    dst_fabric_node_id: FabricNodeId,
    link_idx: int,
    program_descriptor: ProgramDescriptor,
    worker_core: CoreCoord,
    core_type: CoreType = CoreType.WORKER,
) -> list[int]:
    """The arguments of a `WorkerToFabricEdmSender`. The program gains two semaphores."""
    name = "setup_fabric_connection"
    require(name, "core_type", core_type, CoreType)
    source, target = _ends(name, src_fabric_node_id, dst_fabric_node_id)
    link = word(f"ttnn.{name}: 'link_idx'", link_idx)
    return _with_semaphores(
        name,
        program_descriptor,
        worker_core,
        lambda take: _fabric(name).connection_arguments(source, target, link, take),
    )


def _manager(
    function: str, source: object, targets: object, links: object
) -> Callable[[Callable[[], int]], list[int]]:
    listed = items(f"ttnn.{function}: 'dst_nodes'", targets)
    return lambda take: _fabric(function).manager_arguments(
        _node(function, "src_fabric_node_id", source),
        [_node(function, "dst_nodes", target) for target in listed],
        words(f"ttnn.{function}: 'connection_link_indices'", links),
        take,
    )


def fabric_connection_rt_args(
    src_fabric_node_id: FabricNodeId,
    dst_nodes: Sequence[FabricNodeId],
    connection_link_indices: Sequence[int],
    program_descriptor: ProgramDescriptor,
    kernel_idx: int,
    worker_core: CoreCoord,
) -> list[int]:
    """As `setup_routing_plane_connection`, but the kernel's defines stay as they are."""
    name = "fabric_connection_rt_args"
    make = _manager(name, src_fabric_node_id, dst_nodes, connection_link_indices)
    return _with_semaphores(name, program_descriptor, worker_core, make)


def setup_routing_plane_connection(
    src_fabric_node_id: FabricNodeId,
    dst_nodes: Sequence[FabricNodeId],
    connection_link_indices: Sequence[int],
    program_descriptor: ProgramDescriptor,
    kernel_idx: int,
    worker_core: CoreCoord,
) -> list[int]:
    """The arguments of a `RoutingPlaneConnectionManager`.

    The program gains two semaphores for each connection, and the kernel its defines.
    """
    name = "setup_routing_plane_connection"
    kernels = require(name, "program_descriptor", program_descriptor, ProgramDescriptor).kernels
    if word(f"ttnn.{name}: 'kernel_idx'", kernel_idx) >= len(kernels):
        raise BadValueError.here(f"ttnn.{name}: the program has no kernel {kernel_idx}")
    make = _manager(name, src_fabric_node_id, dst_nodes, connection_link_indices)
    arguments = _with_semaphores(name, program_descriptor, worker_core, make)
    kernel = kernels[kernel_idx]
    kernel.defines = list((dict(get_fabric_kernel_defines()) | dict(kernel.defines)).items())
    return arguments


def compute_fabric_connection_rt_args(
    src_fabric_node_id: FabricNodeId,
    dst_nodes: Sequence[FabricNodeId],
    connection_link_indices: Sequence[int],
    teardown_sem_args: Sequence[int],
    buffer_index_sem_args: Sequence[int],
    sem_args_are_l1_addresses: bool = False,
) -> list[int]:
    """The arguments of a manager, with semaphores that the caller has made."""
    name = "compute_fabric_connection_rt_args"
    first = words(f"ttnn.{name}: 'teardown_sem_args'", teardown_sem_args)
    second = words(f"ttnn.{name}: 'buffer_index_sem_args'", buffer_index_sem_args)
    if not len(first) == len(second) == len(dst_nodes):
        raise BadValueError.here(f"ttnn.{name}: each of 'dst_nodes' needs a semaphore of each kind")
    if sem_args_are_l1_addresses and any(address % 16 for address in first + second):
        raise BadValueError.here(f"ttnn.{name}: a semaphore's address must be a multiple of 16")
    given = (each for pair in zip(first, second, strict=True) for each in pair)
    return _manager(name, src_fabric_node_id, dst_nodes, connection_link_indices)(given.__next__)


def fabric_connection_rt_args_size(num_connections: int) -> int:
    name = "fabric_connection_rt_args_size"
    count = word(f"ttnn.{name}: 'num_connections'", num_connections)
    names_chips = "FABRIC_2D" in dict(_fabric(name).defines(False))
    return 4 * count + names_chips * (2 + 2 * count)
