"""The buffers, semaphores, pipes and kernels that an operation's body declares."""

from __future__ import annotations

import contextlib
import math
import operator
from collections import Counter, deque
from collections.abc import Callable, Hashable, Iterator
from contextvars import ContextVar
from dataclasses import dataclass, field
from types import FrameType, FunctionType
from typing import Any, Protocol, TypeVar

from tilewright._errors import BadTypeError, user_frame
from tilewright._runtime import DataType
from ttl._frontend import ir
from ttl._frontend.blocks import as_shape
from ttl._frontend.buffers import DataflowBuffer
from ttl._frontend.claims import FabricManagerClaim
from ttl._frontend.domains import DeviceDomain
from ttl._frontend.kernels import ROLES, KernelKind, Selector, identity_of
from ttl._frontend.mesh_pipes import MeshNetTable
from ttl._frontend.routes import PipeTable
from ttl._frontend.scope import closure_of
from ttl._frontend.slices import TensorArgument

MOST_BUFFERS = 1024
MOST_BLOCKS = 1 << 16

T = TypeVar("T")


class DefinesKernels(BaseException):
    """A body that looked unified calls a function that defines kernels."""


class Semaphore(Protocol):
    """Implemented by `semaphores.Semaphore`, which declares itself here."""

    _symbol: ir.Symbol
    _initial: int


@dataclass
class Declarations:
    """What the body of the operation being compiled has declared so far."""

    grid: tuple[int, int]
    tensors: list[TensorArgument]
    unread: list[str]  # The names of the kernels whose source is missing.
    buffers: list[DataflowBuffer] = field(default_factory=list)
    semaphores: list[Semaphore] = field(default_factory=list)
    kernels: list[tuple[FunctionType, str, str]] = field(default_factory=list)
    #: By the identity of a selector.
    roles: dict[Hashable, str] = field(default_factory=dict)
    pipes: PipeTable = field(default_factory=PipeTable)
    mesh_nets: MeshNetTable = field(default_factory=MeshNetTable)
    domain: DeviceDomain | None = None
    claims: dict[str, FabricManagerClaim] = field(default_factory=dict)
    barriers: dict[Hashable, int] = field(default_factory=dict)  # The id of each.
    symbols: set[ir.Symbol] = field(default_factory=set)
    frames: dict[FrameType | None, None] = field(default_factory=dict)
    searches_files: bool = False  # For C++ headers, so another call may find different ones.
    _made: dict[Hashable, Any] = field(default_factory=dict)
    _counts: Counter[Hashable] = field(default_factory=Counter)

    @property
    def devices(self) -> int:
        return math.prod(self.domain.flattened_extent) if self.domain else 1

    def use_domain(self, domain: DeviceDomain) -> None:
        self.domain = self.domain or domain
        if domain != self.domain:
            raise ir.error(
                f"an operation has one device domain, and this one has {self.domain!r}, "
                f"not {domain!r}"
            )

    def first_made(self, what: Hashable, make: Callable[[], T]) -> T:
        """A body may be traced or run for each node, and all must share what it declares."""
        key = ir.here(), what
        self._counts[key] += 1
        if (key, self._counts[key]) not in self._made:
            self._made[key, self._counts[key]] = make()
        return self._made[key, self._counts[key]]  # type: ignore[no-any-return]

    def _declare(self, what: str, symbol: ir.Symbol) -> None:
        if ir.in_kernel() and ir.builder().role != "unified":
            raise ir.error(f"a {what} must be made in the operation's body, not in a kernel")
        self.symbols.add(symbol)
        self.frames[user_frame()] = None

    def add_buffer(
        self,
        dtype: DataType,
        shape: Any,
        block_count: Any,
        row_major: bool = False,
        tile: ir.Tile = ir.FULL_TILE,
        backing: tuple[int, int] | None = None,
    ) -> DataflowBuffer:
        if not hasattr(block_count, "__index__") or not 1 <= block_count <= MOST_BLOCKS:
            raise ir.error(f"block_count must be from 1 to {MOST_BLOCKS}, not {block_count!r}")
        extents = as_shape(shape, least_rank=1 if row_major else 2)
        description = dtype, extents, operator.index(block_count), row_major, tile

        def declare() -> DataflowBuffer:
            if len(self.buffers) == MOST_BUFFERS:
                raise ir.error(f"an operation cannot declare more than {MOST_BUFFERS} buffers")
            buffer = DataflowBuffer(*description, ir.here())
            buffer._backing = backing
            self._declare("buffer", buffer._symbol)
            self.buffers.append(buffer)
            return buffer

        return self.first_made((description, backing), declare)

    def add_semaphore(self, semaphore: Semaphore) -> None:
        self._declare("semaphore", semaphore._symbol)
        self.semaphores.append(semaphore)

    def add_kernel(self, function: Any, kind: str, selector: Selector) -> None:
        if ir.in_kernel() and ir.builder().role == "unified":
            raise DefinesKernels
        if ir.in_kernel() or not isinstance(function, FunctionType):
            raise ir.error(
                f"@ttl.{kind}() goes on a function in the operation's body", "", BadTypeError
            )
        if function.__code__.co_argcount > len(function.__defaults__ or ()):
            raise ir.error(
                f"the kernel '{function.__name__}' must take no parameters", "", BadTypeError
            )
        taken = [role for _, _, role in self.kernels]
        role = next((role for role in ROLES[kind] if role not in taken), None)
        if role is None:
            raise ir.error(
                f"'{function.__name__}' is one {kind} kernel too many: "
                "a node runs one compute kernel and two datamovement kernels"
            )
        if self.roles.setdefault(identity_of(selector), role) != role and not isinstance(
            selector, KernelKind
        ):
            raise ir.error(f"the ttl.Kernel of '{function.__name__}' already names another kernel")
        self.kernels.append((function, kind, role))

    def restart(self, keeps: bool) -> None:
        """Before a body is traced or run again. It `keeps` what other nodes' kernels refer to."""
        self._counts.clear()
        self.kernels.clear()
        if not keeps:
            self.roles.clear()
            self._made.clear()
            self.buffers.clear()
            self.semaphores.clear()

    def settle_names(self) -> _Names:
        """Names each symbol after a variable that holds it: in a kernel's closure if there is
        one, and otherwise in the function that declared it."""
        scopes = [closure_of(function) for function, _, _ in self.kernels]
        scopes += [dict(frame.f_locals) for frame in self.frames if frame and self.kernels]
        known: dict[int, str] = {}
        for scope in scopes:
            for name, value in _named_values(scope):
                known.setdefault(id(value), name)
        names = _Names()
        items: list[TensorArgument | DataflowBuffer | Semaphore] = [
            *self.tensors,
            *self.buffers,
            *self.semaphores,
        ]
        for item in items:
            item._symbol.name = names.claim(item._symbol.name or known.get(id(item), "unnamed"))
        return names


_current: ContextVar[Declarations | None] = ContextVar("declarations", default=None)

#: The grid of the operation that was called last.
called_grids: deque[tuple[int, int]] = deque(maxlen=1)


@contextlib.contextmanager
def collecting(declared: Declarations) -> Iterator[None]:
    """Whatever is declared inside the `with` block goes into `declared`."""
    token = _current.set(declared)
    try:
        yield
    finally:
        _current.reset(token)


def declarations(what: str) -> Declarations:
    current = _current.get()
    if current is None:
        raise ir.error(f"{what} can be used only inside a @ttl.operation")
    return current


def latest_grid() -> tuple[int, int]:
    """The current operation's grid or, outside any, that of the one that was called last."""
    if _current.get() is None and called_grids:
        return called_grids[-1]
    return declarations("ttl.grid_size").grid


def _named_values(variables: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    """Variables first, and then the members of those that are containers."""
    yield from variables.items()
    for name, value in variables.items():
        if isinstance(value, list | tuple | dict) and len(value) <= MOST_BUFFERS:
            members = value.items() if isinstance(value, dict) else enumerate(value)
            yield from ((f"{name}[{key!r}]", member) for key, member in members)


class _Names:
    def __init__(self) -> None:
        self._taken: set[str] = set()

    def claim(self, wanted: str) -> str:
        name, suffix = wanted, 1
        while name in self._taken:
            suffix += 1
            name = f"{wanted}_{suffix}"
        self._taken.add(name)
        return name
