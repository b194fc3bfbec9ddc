"""Runs an operation's body, and makes a module of the buffers and kernels that it declares."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from dataclasses import dataclass, field
from types import FrameType, FunctionType
from typing import Any

from tilewright._errors import BadTypeError, BadValueError, Location, user_frame
from tilewright._runtime import DataType
from ttl._frontend import interpreter, ir
from ttl._frontend.blocks import as_shape
from ttl._frontend.buffers import DataflowBuffer
from ttl._frontend.transfers import TensorArgument

MOST_BUFFERS = 1024
MOST_BLOCKS = 1 << 16

_ROLES = {"compute": ["compute"], "datamovement": ["reader", "writer"]}


@dataclass
class Declarations:
    """What the body of the operation being compiled has declared so far."""

    grid: tuple[int, int]
    buffers: list[tuple[DataflowBuffer, FrameType | None]] = field(default_factory=list)
    kernels: list[tuple[FunctionType, str, str]] = field(default_factory=list)

    def add_buffer(self, dtype: DataType, shape: Any, block_count: Any) -> DataflowBuffer:
        if ir.in_kernel():
            raise ir.error("a buffer must be made in the operation's body, not in a kernel")
        if not hasattr(block_count, "__index__") or not 1 <= block_count <= MOST_BLOCKS:
            raise ir.error(f"block_count must be from 1 to {MOST_BLOCKS}, not {block_count!r}")
        if len(self.buffers) == MOST_BUFFERS:
            raise ir.error(f"an operation cannot declare more than {MOST_BUFFERS} buffers")
        buffer = DataflowBuffer(dtype, as_shape(shape), operator.index(block_count), ir.here())
        self.buffers.append((buffer, user_frame()))
        return buffer

    def add_kernel(self, function: Any, kind: str) -> None:
        if ir.in_kernel() or not isinstance(function, FunctionType):
            raise ir.error(
                f"@ttl.{kind}() goes on a function in the operation's body", "", BadTypeError
            )
        if function.__code__.co_argcount > len(function.__defaults__ or ()):
            raise ir.error(
                f"the kernel '{function.__name__}' must take no parameters", "", BadTypeError
            )
        taken = [role for _, _, role in self.kernels]
        role = next((role for role in _ROLES[kind] if role not in taken), None)
        if role is None:
            raise ir.error(
                f"'{function.__name__}' is one {kind} kernel too many: "
                "a node runs one compute kernel and two datamovement kernels"
            )
        self.kernels.append((function, kind, role))


_current: ContextVar[Declarations | None] = ContextVar("declarations", default=None)


def declarations(what: str) -> Declarations:
    current = _current.get()
    if current is None:
        raise ir.error(f"{what} can be used only inside a @ttl.operation")
    return current


def _named_values(variables: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    """Variables first, and then the members of those that are containers."""
    yield from variables.items()
    for name, value in variables.items():
        if isinstance(value, list | tuple | dict) and len(value) <= MOST_BUFFERS:
            members = value.items() if isinstance(value, dict) else enumerate(value)
            yield from ((f"{name}[{key!r}]", member) for key, member in members)


def _buffer_names(declared: Declarations) -> list[str]:
    """The user's name for each buffer: as the kernels know it, or else as its maker does."""
    scopes = [interpreter.closure_of(function) for function, _, _ in declared.kernels]
    scopes += [frame.f_locals for frame in {frame: None for _, frame in declared.buffers} if frame]
    names: dict[int, str] = {}
    for scope in scopes:
        for name, value in _named_values(dict(scope)):
            names.setdefault(id(value), name)
    return [names.get(id(buffer), "buffer") for buffer, _ in declared.buffers]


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


def build_module(
    body: Callable[[], object],
    location: Location,
    tensors: list[TensorArgument],
    grid: tuple[int, int],
    attributes: dict[str, ir.Attribute],
    compute_attributes: dict[str, ir.Attribute],
) -> ir.Op:
    declared = Declarations(grid)
    token = _current.set(declared)
    try:
        body()
        if not declared.kernels:
            raise BadValueError.at(
                location,
                "the operation defines no kernel; a unified body is not supported",
                "put its work in functions marked @ttl.compute() and @ttl.datamovement()",
            )
        names = _Names()
        buffers = [buffer for buffer, _ in declared.buffers]
        for tensor in tensors:
            tensor._symbol.name = names.claim(tensor._symbol.name)
        for buffer, name in zip(buffers, _buffer_names(declared), strict=True):
            buffer._symbol.name = names.claim(name)
        declarations: list[TensorArgument | DataflowBuffer] = [*tensors, *buffers]
        symbols = {item._symbol for item in declarations}
        ops = [item._declaration() for item in declarations]

        for function, kind, role in declared.kernels:
            builder = interpreter.trace(function, kind, symbols)
            own = {"sym_name": names.claim(function.__name__), "ttl.role": role}
            extra = compute_attributes if kind == "compute" else {}
            ops.append(
                ir.Op(
                    "func.func",
                    builder.location,
                    attributes={**own, **extra},
                    regions=[builder.body],
                )
            )
    finally:
        _current.reset(token)
    return ir.Op(
        "builtin.module",
        location,
        attributes={**attributes, "ttl.grid": grid},
        regions=[ir.Region(ops=ops)],
    )
