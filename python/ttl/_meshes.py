"""Launches of programs that span a simulated mesh: each chip gets a program of its own."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence

from tilewright import _checks, _launch, _runtime, ttnn
from tilewright._card.export import ReservedLinks
from tilewright._card.mesh_launcher import MeshPlan
from tilewright._errors import BadValueError, Error
from tilewright.ttnn import _fabric
from ttl._frontend.claims import FabricManagerClaim
from ttl._frontend.contracts import members
from ttl._frontend.domains import DeviceDomain
from ttl._resources import (
    FabricConnectionBinding,
    FabricConnectionRequirement,
    KernelSettings,
    ProgramRuntimeResources,
    SemaphoreSetting,
)


def reserved_links(
    program: _runtime.Program,
    domain: DeviceDomain | None,
    roles: Mapping[Hashable, str],
    resources: ProgramRuntimeResources | None,
) -> ReservedLinks:
    """The links that the factory has bound to external C++."""
    bindings = members(
        resources and resources.fabric_connections, "fabric_connections", FabricConnectionBinding
    )
    claims = {each.name for each in roles if isinstance(each, FabricManagerClaim)}
    bound = [binding.claim.name for binding in bindings]
    for name in bound:
        if name not in claims or bound.count(name) > 1:
            raise BadValueError.here(
                f"the fabric claim '{name}' is bound twice, or no call of the operation has it"
            )
    if not program.spans_mesh or not claims:
        return ()
    mesh = program.export()["mesh"]
    if mesh["nets"] and (unbound := claims - set(bound)):
        raise BadValueError.here(
            f"the fabric claim '{min(unbound)}' has no FabricConnectionBinding, so the operation's "
            "pipes could take its links",
            "return one among the fabric_connections of the runtime_resource_factory",
        )
    order = (domain or DeviceDomain(mesh["shape"])).index_order
    return [
        (order(each.local_device), order(each.remote_device), each.fixed_link_index)
        for binding in bindings
        for each in members(binding.connections, "connections", FabricConnectionRequirement)
    ]


def launch(
    mesh: ttnn.Device,
    program: _runtime.Program,
    tensors: Sequence[_runtime.Tensor],
    cache_hit: bool,
    reserved: ReservedLinks,
) -> None:
    from tilewright import _compiler

    exported = program.export()
    exported["reserved_links"] = reserved
    programs: list[_runtime.Program | None] = [None] * mesh.get_num_devices()
    try:
        with _fabric.meaning(mesh._native.topology):
            plan = MeshPlan(ttnn, exported, mesh)
            with _checks.checks(card="off"):
                mailboxes = plan.mailboxes()
            owns = {chip: plan.program_for(chip, mailboxes) for chip in exported["mesh"]["chips"]}
    except Error:
        raise
    except ValueError as refusal:  # The plan is exported too, and so knows none of our errors.
        raise BadValueError.here(str(refusal)) from None
    for chip, own in owns.items():
        added = own["semaphores"][len(exported["semaphores"]) :]
        settings = {
            kernel["role"]: KernelSettings(kernel["defines"], kernel["runtime_args"])
            for kernel in own["kernels"]
        }
        semaphores = [SemaphoreSetting(*each) for each in added]
        programs[chip] = _compiler.with_resources(program, semaphores, settings)
    if mailboxes is not None and mesh._native.is_capturing:
        _checks.report(
            "card",
            "the host clears the posts of pipes between devices before each launch, so a card "
            "cannot capture this operation in a trace",
        )
    extra = [] if mailboxes is None else [mailboxes._native]
    _launch.launch(mesh._native, programs, [*tensors, *extra], cache_hit)
