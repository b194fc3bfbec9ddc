"""Device domains and transfer graphs."""

import pytest

import tilewright
import ttl
from ttl import DeviceDomain, DeviceRef, TransferGraph

BOX = DeviceDomain((2, 3))
PRODUCT = DeviceDomain.product(host=(2,), card=DeviceDomain((1, 3)))


@pytest.mark.parametrize(
    ("graph", "edges"),
    [
        (TransferGraph.axis_neighbor(BOX), "03 14 25"),
        (TransferGraph.axis_neighbor(BOX, axis=1, offset=2), "02 35"),
        (TransferGraph.axis_neighbor(BOX, axis=1, offset=2, wrap=True), "02 10 21 35 43 54"),
        (TransferGraph.stencil(BOX, offsets=[(1, 1), (0, -2)]), "04 15 20 53"),
        (TransferGraph.stencil(BOX, offsets=[(1, 0), (-1, 0)], wrap=True), "03 14 25 30 41 52"),
        (TransferGraph.gather(BOX, (1, 1)), "04 14 24 34 54"),
        (TransferGraph.gather(PRODUCT, (0, 2), component="card"), "02 12 35 45"),
        (TransferGraph.scatter(PRODUCT, DeviceRef(host=1), component="host"), "30 41 52"),
        (TransferGraph.all_to_all(DeviceDomain((3,))), "01 02 10 12 20 21"),
        (
            TransferGraph.edges(PRODUCT, [(DeviceRef(card=(0, 1), host=1), DeviceRef(0, (0, 2)))]),
            "42",
        ),
    ],
)
def test_a_graph_has_its_edges_in_order(graph, edges):
    found = ["".join(str(graph.domain.index_order(end)) for end in e) for e in graph.iter_edges()]
    assert found == edges.split()


RING = TransferGraph.axis_neighbor(BOX)


@pytest.mark.parametrize(
    ("make", "phrase"),
    [
        (lambda: DeviceDomain((2, 0)), "at least 1"),
        (lambda: DeviceDomain("ab"), "must be integers"),
        (lambda: DeviceDomain((32, 32)), "at most 256"),
        (lambda: BOX.index_order((0, 3)), "is no device of"),
        (lambda: PRODUCT.index_order((0, 0, 1)), "name it with a ttl.DeviceRef"),
        (BOX.current_index, "only inside a kernel"),
        (lambda: TransferGraph.edges(BOX, [((0, 0), (0, 0))]), "leads to its own source"),
        (
            lambda: TransferGraph.edges(
                BOX, [((0, 0), ttl.DeviceRange(DeviceRef((1, 0)), DeviceRef((2, 3))))]
            ),
            "DeviceRange is not supported",
        ),
        (lambda: TransferGraph.all_to_all(PRODUCT), "component= must be one of"),
        (lambda: TransferGraph.axis_neighbor(BOX, axis=2), "axis must be from 0 to 1"),
        (lambda: TransferGraph.axis_neighbor(BOX, offset=2, wrap=True), "has another at"),
        (lambda: TransferGraph.stencil(BOX, offsets=[(0, 0)]), "neither zero nor repeated"),
        (lambda: ttl.PipeNet(graph=BOX), "must be a ttl.TransferGraph"),
        (lambda: ttl.PipeNet(graph=RING, mappings=[]), "neither graph= nor pipes="),
        (lambda: ttl.PipeNet([ttl.Pipe((0, 0), (slice(2), 0))], graph=RING), "multicasts"),
        (lambda: ttl.MeshProgramPlacement((1, 0), (0, 2)), "cannot go from"),
        (lambda: ttl.operation(device_domain=(2, 3)), "must be a ttl.DeviceDomain"),
    ],
)
def test_a_mistake_is_named(make, phrase):
    with pytest.raises(tilewright.Error, match=phrase):
        make()
