"""`runtime_resource_factory`: semaphores, macros and arguments for each launch."""

from __future__ import annotations

import operator
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from tilewright import _runtime
from tilewright._errors import BadTypeError, BadValueError
from tilewright.ttnn import CoreCoord, CoreRange, CoreRangeSet
from ttl._frontend import kernels
from ttl._frontend.claims import FabricManagerClaim
from ttl._frontend.contracts import members
from ttl._frontend.semaphores import MOST_SEMAPHORES


@dataclass(frozen=True)
class KernelDefine:
    """A macro of one kernel."""

    name: str
    value: str


@dataclass(frozen=True)
class CoreRuntimeArgs:
    """What `get_arg_val` reads on one node."""

    core: CoreCoord
    values: tuple[int, ...]


@dataclass(frozen=True)
class KernelRuntimeResources:
    kernel: kernels.Selector
    runtime_args: tuple[CoreRuntimeArgs, ...] = ()
    defines: tuple[KernelDefine, ...] = ()


@dataclass(frozen=True)
class FabricConnectionRequirement:
    """A link from one device towards another that external C++ connects to on some nodes."""

    local_device: Any
    remote_device: Any
    worker_nodes: tuple[tuple[int, int], ...]
    fixed_link_index: int


@dataclass(frozen=True)
class FabricConnectionBinding:
    """The links of a claim. The operation's own pipes keep off them."""

    claim: FabricManagerClaim
    connections: tuple[FabricConnectionRequirement, ...]
    abi_identity: str = ""
    lifetimes: tuple[object, ...] = ()


@dataclass(frozen=True)
class ProgramRuntimeResources:
    """What a factory returns. `lifetimes` are kept alive until the operation's next launch."""

    semaphore_descriptors: tuple[Any, ...] = ()
    kernel_resources: tuple[KernelRuntimeResources, ...] = ()
    lifetimes: tuple[object, ...] = ()
    fabric_connections: tuple[FabricConnectionBinding, ...] = ()


class SemaphoreSetting(NamedTuple):
    id: int
    initial: int
    ranges: list[tuple[tuple[int, int], tuple[int, int]]]


class KernelSettings(NamedTuple):
    defines: dict[str, str]
    arguments: list[list[int]]  # By node, x fastest.


def _word(value: Any, what: str) -> int:
    if isinstance(value, bool) or not hasattr(value, "__index__"):
        raise BadTypeError.here(f"{what} must be an integer, not {value!r}")
    if not -(2**31) <= operator.index(value) < 2**32:
        raise BadValueError.here(f"{what} must fit 32 bits, and is {value}")
    return operator.index(value) % 2**32


def _node(core: Any, grid: tuple[int, int], what: str) -> tuple[int, int]:
    if not hasattr(core, "x") or not hasattr(core, "y"):
        raise BadTypeError.here(f"{what} must be a ttnn.CoreCoord, not {core!r}")
    if not (0 <= core.x < grid[0] and 0 <= core.y < grid[1]):
        raise BadValueError.here(
            f"{what} is ({core.x}, {core.y}), outside the grid of {grid[0]} x {grid[1]}"
        )
    return core.x, core.y


def _semaphores(descriptors: Any, grid: tuple[int, int], first_free: int) -> list[SemaphoreSetting]:
    found: dict[int, SemaphoreSetting] = {}
    for given in members(descriptors, "semaphore_descriptors"):
        if not all(hasattr(given, name) for name in ("id", "initial_value", "core_ranges")):
            raise BadTypeError.here(
                f"a semaphore must be a ttnn.SemaphoreDescriptor, not {given!r}"
            )
        if given.id in found or not first_free <= given.id < MOST_SEMAPHORES:
            raise BadValueError.here(
                f"the semaphore id {given.id} is repeated, or is not one of the free ones, "
                f"from {first_free} to {MOST_SEMAPHORES - 1}"
            )
        what = f"a corner of semaphore {given.id}"
        ranges = [
            (_node(x.start, grid, what), _node(x.end, grid, what))
            for x in given.core_ranges.ranges()
        ]
        initial = _word(given.initial_value, "a semaphore's initial value")
        found[given.id] = SemaphoreSetting(given.id, initial, ranges)
    return [semaphore for semaphore in found.values() if semaphore.ranges]


def _kernel_settings(given: KernelRuntimeResources, grid: tuple[int, int]) -> KernelSettings:
    defines: dict[str, str] = {}
    for define in members(given.defines, "defines", KernelDefine):
        if not isinstance(define.name, str) or not isinstance(define.value, str):
            raise BadTypeError.here(f"the name and the value of {define} must be strings")
        if (
            not define.name.isidentifier()
            or define.name in defines
            or not define.value.isprintable()
        ):
            raise BadValueError.here(f"{define} is repeated, or is no macro of one line")
        defines[define.name] = define.value

    words: dict[tuple[int, int], list[int]] = {}
    for entry in members(given.runtime_args, "runtime_args", CoreRuntimeArgs):
        node = _node(entry.core, grid, "the core of a CoreRuntimeArgs")
        if node in words:
            raise BadValueError.here(f"one kernel is given runtime arguments twice on node {node}")
        words[node] = [_word(x, "a runtime argument") for x in members(entry.values, "values")]
    by_node = [words.get((x, y), []) for y in range(grid[1]) for x in range(grid[0])]
    return KernelSettings({"TTLANG_PORTABLE_RUNTIME_ARG_BASE": "0"} | defines, by_node)


def provide(
    factory: Callable[..., Any],
    program: _runtime.Program,
    roles: Mapping[Hashable, str],
    grid: tuple[int, int],
    tensors: Sequence[Any],
) -> tuple[_runtime.Program, ProgramRuntimeResources]:
    """Calls the factory. Returns the program for this launch, and what must outlive it."""
    from tilewright import _compiler

    first_free = len(program.semaphores)
    nodes = CoreRangeSet([CoreRange(CoreCoord(0, 0), CoreCoord(grid[0] - 1, grid[1] - 1))])
    given = factory(tensors=tuple(tensors), core_ranges=nodes, first_free_semaphore_id=first_free)
    if not isinstance(given, ProgramRuntimeResources):
        raise BadTypeError.here(
            f"runtime_resource_factory must return a ttl.ProgramRuntimeResources, not {given!r}"
        )

    settings: dict[str, KernelSettings] = {}
    for entry in members(given.kernel_resources, "kernel_resources", KernelRuntimeResources):
        role = roles.get(kernels.identity_of(kernels.one_selector(entry.kernel)))
        if role is None or role in settings:
            raise BadValueError.here(
                "kernel_resources names a kernel twice, or one that the operation does not have",
                "the factory and the operation must share the same ttl.Kernel object",
            )
        settings[role] = _kernel_settings(entry, grid)
    semaphores = _semaphores(given.semaphore_descriptors, grid, first_free)
    return _compiler.with_resources(program, semaphores, settings), given
