"""External C++ that uses the fabric beside an operation's own pipes."""

import numpy as np
import pytest

import tilewright
import ttl
import ttnn
from fabrics import collect, fabric_mesh, spread
from harness import data, upload

HEADER = "external/greeting.hpp"
GREETER = ttl.Kernel(ttl.KernelKind.DATA_MOVEMENT)
CLAIM = ttl.FabricManagerClaim("greeting", kernel=GREETER)
PAIR = ttl.DeviceDomain((1, 2))


def call(name, effect, *arguments, **keywords):
    ttl.call_extern_func(
        HEADER,
        f"greeting::{name}",
        func_args=arguments,
        fabric_manager_effects=[effect],
        **keywords,
    )


def swap_and_greet(mesh, x, binds=True):
    """The greeter holds link 0 while the pipes work."""
    net = ttl.PipeNet(graph=ttl.TransferGraph.all_to_all(PAIR))

    def resources(*, core_ranges, **_):
        core, ids = (
            ttnn.CoreCoord(0, 0),
            [mesh.get_fabric_node_id(ttnn.MeshCoordinate(0, n)) for n in (0, 1)],
        )
        program = ttnn.ProgramDescriptor(kernels=[], semaphores=[], cbs=[])
        words = ttnn.setup_fabric_connection(*ids, 0, program, core)
        words += ttnn.setup_fabric_connection(*reversed(ids), 0, program, core)
        semaphore = ttnn.create_global_semaphore(mesh, core_ranges, 0)
        words.append(ttnn.get_global_semaphore_address(semaphore))
        links = [ttl.FabricConnectionRequirement((0, n), (0, 1 - n), ((0, 0),), 0) for n in (0, 1)]
        return ttl.ProgramRuntimeResources(
            tuple(program.semaphores),
            (ttl.KernelRuntimeResources(GREETER, (ttl.CoreRuntimeArgs(core, tuple(words)),)),),
            (semaphore,),
            (ttl.FabricConnectionBinding(CLAIM, tuple(links), "greeting 1"),) * binds,
        )

    @ttl.operation(grid=(1, 1), device_domain=PAIR, runtime_resource_factory=resources)
    def swap(x, y):
        blocks = ttl.make_dataflow_buffer_like(x, shape=(1, 1))

        @ttl.datamovement()
        def receive():
            ttl.copy(x[0, 0], blocks.reserve()).wait()
            net.if_dst(lambda pipe: ttl.copy(pipe, y[0, 0]).wait())

        @ttl.datamovement(kernel=GREETER)
        def send():
            call("open", CLAIM.acquire(), PAIR.current_index())
            net.if_src(lambda pipe: ttl.copy(blocks.wait(), pipe).wait())
            call("greet", CLAIM.use())
            call("close", CLAIM.release())

    y = spread(x * 0, mesh)
    swap(spread(x, mesh), y)
    return collect(y)


def test_pipes_keep_off_the_links_that_a_claim_takes():
    x = data((2, 1, 1))
    with fabric_mesh((1, 2), "FABRIC_1D", num_planes=2) as mesh:
        np.testing.assert_array_equal(swap_and_greet(mesh, x), x[::-1])
        with pytest.raises(
            tilewright.Error, match="claim 'greeting' has no FabricConnectionBinding"
        ):
            swap_and_greet(mesh, x, binds=False)
    with fabric_mesh((1, 2), "FABRIC_1D", num_planes=1) as mesh:
        with pytest.raises(tilewright.Error, match="none is free in their direction"):
            swap_and_greet(mesh, x)


@pytest.mark.parametrize(
    ("effects", "kernel", "phrase"),
    [
        ("use", GREETER, "which is not acquired here"),
        ("acquire scoped release", GREETER, "which is already acquired"),
        ("acquire use", GREETER, "acquired here, and never released"),
        ("scoped", ttl.KernelKind.DATA_MOVEMENT, "belongs to another kernel"),
    ],
)
def test_impossible_effects_are_refused(device, effects, kernel, phrase):
    @ttl.operation(grid=(1, 1))
    def wrong(x):
        for effect in effects.split():
            call("greet", getattr(CLAIM, effect)(), kernel=kernel)

    with pytest.raises(tilewright.Error, match=phrase):
        wrong(upload(data((1, 1)), device))
