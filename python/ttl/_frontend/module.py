"""Runs an operation's body, and makes a module of the buffers and kernels that it declares."""

from __future__ import annotations

import ast
import functools
import math
from collections.abc import Hashable
from dataclasses import dataclass, field
from types import FunctionType
from typing import Any

from tilewright import _checks
from tilewright._errors import BadValueError, Location
from ttl._frontend import bodies, bytecode, claims, ir, posting, source, tracing
from ttl._frontend.declarations import Declarations, DefinesKernels, collecting
from ttl._frontend.domains import DeviceDomain, MeshProgramPlacement, devices_in
from ttl._frontend.kernels import ROLES
from ttl._frontend.slices import TensorArgument


def is_unified(function: FunctionType) -> bool:
    """Whether no function inside it is marked as a kernel."""
    definition = source.find_definition(function)
    if definition is None:
        return not set(bytecode.names_used(function.__code__, "LOAD_ATTR", "LOAD_METHOD")) & set(
            ROLES
        )
    marks = [
        ast.unparse(getattr(decorator, "func", decorator)).rpartition(".")[2]
        for inner in ast.walk(definition.node)
        if inner is not definition.node
        for decorator in getattr(inner, "decorator_list", ())
    ]
    return not set(marks) & set(ROLES)


@dataclass
class Body:
    """One call of an operation's function, with stand-ins for its tensors."""

    function: FunctionType
    arguments: tuple[Any, ...]
    keywords: dict[str, Any]
    tensors: list[TensorArgument]
    location: Location
    unread: list[str]  # Receives the name of each kernel whose source is missing.


@dataclass(frozen=True)
class MeshUse:
    """What an operation's decorator says of its devices."""

    domain: DeviceDomain | None = None
    placements: tuple[MeshProgramPlacement, ...] = ()
    shape: tuple[int, ...] = ()  # Of the mesh of a call; empty on a single device.

    def attributes(self, declared: Declarations) -> dict[str, ir.Attribute]:
        """None for an operation that each device runs by itself."""
        if not (declared.domain or self.placements or (declared.claims and self.shape)):
            return {}
        shape = declared.domain.flattened_extent if declared.domain else self.shape or (1, 1)
        chips = devices_in(self.placements, shape) if self.placements else range(math.prod(shape))
        declared.mesh_nets.require_among(chips)
        return {"ttl.mesh_shape": shape, "ttl.mesh_chips": tuple(chips)}


@dataclass(eq=False)
class Module(ir.Op):
    roles: dict[Hashable, str] = field(
        default_factory=dict
    )  # By a selector's identity, or a claim.
    searches_files: bool = False  # For C++ headers, so another call may find different ones.


def _does_work(region: ir.Region) -> bool:
    """Whether it prints or calls C++, which is the work that needs no buffer."""
    return any(
        op.name.startswith(("ttl.call", "ttl.print")) or any(map(_does_work, op.regions))
        for op in region.ops
    )


def _trace_kernels(
    body: Body, declared: Declarations, compute: dict[str, ir.Attribute]
) -> list[ir.Op]:
    def op_for(builder: ir.Builder, name: str, role: str) -> ir.Op:
        attributes = {
            "sym_name": name,
            "ttl.role": role,
            **(compute if builder.role != "datamovement" else {}),
        }
        return ir.Op("func.func", builder.location, attributes=attributes, regions=[builder.body])

    if is_unified(body.function):
        try:
            builder = tracing.trace(
                body.function, "unified", declared, body.arguments, body.keywords
            )
            declares = declared.buffers or declared.semaphores
            if body.tensors and not (declares or _does_work(builder.body)):
                raise BadValueError.at(
                    body.location, "the operation has no kernels, and does no work"
                )
            return [op_for(builder, declared.settle_names().claim("body"), "unified")]
        except DefinesKernels:
            declared.restart(keeps=False)
    run = functools.partial(body.function, *body.arguments, **body.keywords)
    kernels = bodies.kernels_of(run, declared, body.location)
    if not kernels:
        raise BadValueError.at(body.location, "the operation defines no kernel")
    names = declared.settle_names()
    return [
        op_for(kernel.traced(declared), names.claim(kernel.function.__name__), kernel.role)
        for kernel in kernels
    ]


def build_module(
    body: Body,
    grid: tuple[int, int],
    expected_buffers: int,
    attributes: dict[str, ir.Attribute],
    compute_attributes: dict[str, ir.Attribute],
    mesh: MeshUse,
) -> Module:
    declared = Declarations(
        grid, body.tensors, body.unread, symbols={tensor._symbol for tensor in body.tensors}
    )
    declared.domain = mesh.domain
    with collecting(declared):
        kernels = _trace_kernels(body, declared, compute_attributes)

    posting.post_ahead(kernels, declared)
    claimed = claims.check(declared.claims.values(), kernels, declared.roles)
    if len(declared.buffers) > expected_buffers:
        message = (
            f"'{body.function.__name__}' declares {len(declared.buffers)} buffers, and the "
            f"hardware limit is {expected_buffers}; it runs only if enough are unused or shared"
        )
        _checks.report("buffer-count", message, location=body.location)
    attributes = {**attributes, "ttl.grid": grid, **mesh.attributes(declared)}
    if declared.semaphores:
        attributes["ttl.semaphores"] = tuple(
            semaphore._initial for semaphore in declared.semaphores
        )
    ops = [
        *(x._declaration() for x in body.tensors),
        *(x._declaration() for x in declared.buffers),
        *declared.pipes.declarations,
        *declared.mesh_nets.declarations(kernels, (declared.devices, *grid)),
        *kernels,
    ]
    return Module(
        "builtin.module",
        body.location,
        attributes=attributes,
        regions=[ir.Region(ops=ops)],
        roles={**declared.roles, **claimed},
        searches_files=declared.searches_files,
    )
