"""The routes of the open fabric, and the runtime arguments of its connections."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from tilewright import _runtime
from tilewright._errors import BadValueError
from tilewright.ttnn._checks import require
from tilewright.ttnn._cores import CoreCoord, CoreRange, CoreRangeSet
from tilewright.ttnn._descriptors import CoreType, ProgramDescriptor, SemaphoreDescriptor
from tilewright.ttnn._fabric import FabricNodeId, open_fabric, require_no_mux
from tilewright.ttnn._fields import items, word, words

_SEMAPHORES_PER_CORE = 16


def _node(function: str, argument: str, node: object) -> _runtime.FabricNode:
    checked = require(function, argument, node, FabricNodeId)
    return _runtime.FabricNode(checked.mesh_id, checked.chip_id)


def _ends(function: str, src: object, dst: object) -> list[_runtime.FabricNode]:
    return [_node(function, "src_fabric_node_id", src), _node(function, "dst_fabric_node_id", dst)]


def get_tt_fabric_max_payload_size_bytes() -> int:
    return open_fabric("get_tt_fabric_max_payload_size_bytes").payload_bytes


def get_tt_fabric_packet_header_size_bytes() -> int:
    return open_fabric("get_tt_fabric_packet_header_size_bytes").header_bytes


def get_eth_forwarding_direction(
    src_fabric_node_id: FabricNodeId, dst_fabric_node_id: FabricNodeId
) -> int | None:
    """Of the first hop: 0 for east, 1 for west, 2 for north and 3 for south."""
    name = "get_eth_forwarding_direction"
    return open_fabric(name).direction(*_ends(name, src_fabric_node_id, dst_fabric_node_id))


def get_forwarding_link_indices(
    src_fabric_node_id: FabricNodeId, dst_fabric_node_id: FabricNodeId
) -> list[int]:
    name = "get_forwarding_link_indices"
    return open_fabric(name).link_indices(*_ends(name, src_fabric_node_id, dst_fabric_node_id))


def get_fabric_kernel_defines(api_type: str = "Linear") -> list[tuple[str, str]]:
    name = "get_fabric_kernel_defines"
    if api_type not in ("Linear", "Mesh"):
        raise BadValueError.here(
            f"ttnn.{name}: 'api_type' must be 'Linear' or 'Mesh', not {api_type!r}"
        )
    return open_fabric(name).defines(api_type == "Mesh")


def _with_semaphores(
    function: str, program: object, core: object, make: Callable[[Callable[[], int]], list[int]]
) -> list[int]:
    """`make` takes free semaphores of the core, which join the program if it succeeds."""
    require_no_mux()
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
        lambda take: open_fabric(name).connection_arguments(source, target, link, take),
    )


def _manager(
    function: str, source: object, targets: object, links: object
) -> Callable[[Callable[[], int]], list[int]]:
    listed = items(f"ttnn.{function}: 'dst_nodes'", targets)
    return lambda take: open_fabric(function).manager_arguments(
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
    names_chips = "FABRIC_2D" in dict(open_fabric(name).defines(False))
    return 4 * count + names_chips * (2 + 2 * count)
