"""The fabric's kernel API and the host's functions for it, through `generic_op`."""

import contextlib

import numpy as np
import pytest

import tilewright
import ttnn

CORE = ttnn.CoreCoord(0, 0)
CORES = ttnn.CoreRangeSet([ttnn.CoreRange(CORE, CORE)])
PRELUDE = """
#include "tt_metal/fabric/hw/inc/edm_fabric/fabric_connection_manager.hpp"
#include "tt_metal/fabric/hw/inc/linear/api.h"
void kernel_main() {
  size_t next = 1;
  const uint32_t word = get_arg_val<uint32_t>(0), data = get_write_ptr(0);
  auto ends = FabricConnectionManager::build_from_args(next);
  [[maybe_unused]] auto* header = PacketHeaderPool::allocate_header();
  [[maybe_unused]] auto post = [&](WorkerToFabricEdmSender& link) {
    link.wait_for_empty_write_slot();
    link.send_payload_flush_blocking_from_address(uint32_t(header), sizeof(PACKET_HEADER_TYPE));
  };
  header->to_noc_unicast_atomic_inc({get_noc_addr(word), 1});
  ends.open();
  if (ends.is_logically_connected()) {
    [[maybe_unused]] auto& link = ends.get_forward_connection();
"""
ENDING = """
  }
  ends.close();
  noc_semaphore_wait((volatile uint32_t*)word, get_arg_val<uint32_t>(next));
  (void)data;
}"""


@contextlib.contextmanager
def opened(config, rows, columns, **settings):
    ttnn.set_fabric_config(getattr(ttnn.FabricConfig, config), **settings)
    mesh = ttnn.open_mesh_device(ttnn.MeshShape(rows, columns))
    try:
        yield mesh
    finally:
        ttnn.close_mesh_device(mesh)
        ttnn.set_fabric_config(ttnn.FabricConfig.DISABLED)


def node(chip):
    return ttnn.FabricNodeId(ttnn.MeshId(0), chip)


def send(mesh, source, towards, body, awaited=None):
    """One chip runs the body. Each awaits its number of increments. Returns what they all got."""
    semaphore = ttnn.create_global_semaphore(mesh, CORES, 0)
    programs = ttnn.MeshProgramDescriptor()
    for chip in range(mesh.get_num_devices()):
        kernel = ttnn.KernelDescriptor(
            kernel_source=PRELUDE + body + ENDING,
            source_type=ttnn.KernelDescriptor.SourceType.SOURCE_CODE,
            core_ranges=CORES,
            config=ttnn.WriterConfigDescriptor(),
        )
        pages = ttnn.CBDescriptor(8192, CORES, [ttnn.CBFormatDescriptor(0, ttnn.uint32, 4096)])
        program = ttnn.ProgramDescriptor([kernel], [], [pages])
        words = [ttnn.get_global_semaphore_address(semaphore), chip == source]
        if chip == source:
            words += ttnn.setup_fabric_connection(node(chip), node(towards), 0, program, CORE)
        program.kernels[0].runtime_args[0][0] = [*words, 0, (awaited or {}).get(chip, 0)]
        place = ttnn.MeshCoordinate(*divmod(chip, mesh.shape[1]))
        programs[ttnn.MeshCoordinateRange(place, place)] = program
    unused = ttnn.from_numpy(np.zeros((1, 8), np.uint32), layout=ttnn.ROW_MAJOR_LAYOUT, device=mesh)
    ttnn.generic_op([unused, unused], programs)
    return {(link.source, link.target) for link in tilewright.last_run().ethernet_links}


def test_a_multicast_goes_down_its_column_and_along_each_row():
    with opened("FABRIC_2D", 3, 4) as mesh:
        body = "fabric_set_mcast_route(header, 0, 0, 2, 1, 0, 2); post(link);"
        links = send(mesh, 1, 5, body, dict.fromkeys(range(4, 12), 1))
    assert links == {(1, 5), (5, 9), (5, 4), (5, 6), (6, 7), (9, 8), (9, 10), (10, 11)}


def test_a_unicast_takes_the_short_way_round_a_torus():
    with opened("FABRIC_2D_TORUS_XY", 3, 4) as mesh:
        links = send(mesh, 0, 11, "fabric_set_unicast_route(header, 11, 0); post(link);", {11: 1})
    assert links == {(0, 8), (8, 11)}


@pytest.mark.parametrize(
    ("columns", "route", "receivers"),
    [
        (5, "to_chip_multicast({2, 2})", [2, 3]),
        (5, "to_chip_sparse_multicast({0b1001})", [1, 4]),
        (36, "to_chip_multicast({32, 3})", [32, 33, 34]),  # It needs the longer header.
    ],
)
def test_on_a_line_a_packet_counts_its_hops(columns, route, receivers):
    with opened("FABRIC_1D", 1, columns) as mesh:
        links = send(mesh, 0, 1, f"header->{route}; post(link);", dict.fromkeys(receivers, 1))
    assert links == {(chip, chip + 1) for chip in range(max(receivers))}


ROUTED = "header->to_chip_unicast(1);"
HEADER = "link.send_payload_non_blocking_from_address(uint32_t(header), sizeof(*header));"
PAYLOAD = "link.send_payload_without_header_non_blocking_from_address"


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("header->to_chip_unicast(0); post(link);", "has no route for a fabric of one dimension"),
        ("header->to_chip_unicast(2); post(link);", "chip 1 has no neighbour to the east"),
        (f"{ROUTED} for (int i = 0; i < 40; ++i) {HEADER}", "may have no free slot"),
        (f"{ROUTED} {HEADER} header->to_chip_unicast(1);", "copy from it is still in flight"),
        (f"{PAYLOAD}(data, 4368);", "at most 4352 bytes, not 4368"),
        (
            f"{ROUTED} header->to_noc_unicast_write({{get_noc_addr(data)}}, 32); post(link);",
            "announces 32 bytes, but the packet has 0",
        ),
        ("PacketHeaderPool::allocate_header(8);", "the pool has 8 packet headers"),
        ("WorkerToFabricMuxSender<2> mux;", "does not implement.*WorkerToFabricMuxSender"),
        ("header->to_noc_unicast_read({0}, 0);", "to_noc_unicast_read"),
    ],
)
def test_a_mistake_is_named_at_its_line(body, words):
    with opened("FABRIC_1D", 1, 2) as mesh, pytest.raises(tilewright.Error, match=words) as caught:
        send(mesh, 0, 1, body)
    assert "device/metalium" not in str(caught.value).partition("\n")[0]


def test_the_host_answers_as_the_real_ttnn_does():
    # The figures are those of ttnn 0.81.1 for a T3000, which has two links and other channels.
    with opened("FABRIC_2D", 2, 4, num_planes=2):
        directions = [ttnn.get_eth_forwarding_direction(node(0), node(to)) for to in range(8)]
        assert directions == [None, 0, 0, 0, 3, 3, 3, 3]
        assert ttnn.get_forwarding_link_indices(node(0), node(5)) == [0, 1]
        assert ttnn.get_fabric_kernel_defines() == [("API_TYPE_Linear", "1"), ("FABRIC_2D", "1")]
        assert ttnn.get_tt_fabric_packet_header_size_bytes() == 96
        assert ttnn.get_tt_fabric_max_payload_size_bytes() == 4352
        assert ttnn.fabric_connection_rt_args_size(2) == 14
        ends = [node(0), node(7)]
        words = ttnn.compute_fabric_connection_rt_args(node(1), ends, [], [3, 4], [5, 6])
        del words[5], words[1]
        assert words == [1, 3, 5, 3, 4, 6, 1, 0, 0, 0, 7, 0]


def test_a_connection_takes_two_free_semaphores_of_its_core():
    elsewhere = ttnn.CoreRangeSet([ttnn.CoreRange(ttnn.CoreCoord(1, 0), ttnn.CoreCoord(1, 0))])
    taken = [ttnn.SemaphoreDescriptor(id, ttnn.CoreType.WORKER, CORES, 0) for id in range(1, 14)]
    taken.append(ttnn.SemaphoreDescriptor(0, ttnn.CoreType.WORKER, elsewhere, 0))
    program = ttnn.ProgramDescriptor(semaphores=taken)
    with opened("FABRIC_1D", 1, 2):
        assert ttnn.setup_fabric_connection(node(0), node(1), 0, program, CORE)[1:] == [0, 14]
        with pytest.raises(tilewright.Error, match="no semaphore left"):
            ttnn.setup_fabric_connection(node(0), node(1), 1, program, CORE)
    assert len(program.semaphores) == 16


def test_the_host_refuses_what_the_fabric_lacks():
    def connect(target, link=0):
        ttnn.setup_fabric_connection(node(0), node(target), link, ttnn.ProgramDescriptor(), CORE)

    def refused(words):
        return pytest.raises(tilewright.Error, match=words)

    with opened("FABRIC_1D", 1, 4):
        for target, link, words in [
            (2, 0, "leads to a neighbour"),
            (1, 4, "no link 4"),
            (0, 0, "to itself"),
            (9, 0, "no chip 9"),
        ]:
            with refused(words):
                connect(target, link)
    with refused("no mesh with a fabric is open"):
        connect(1)
    with opened("FABRIC_1D", 1, 2, fabric_tensix_config=ttnn.FabricTensixConfig.MUX):
        with refused("FabricTensixConfig.MUX"):
            connect(1)
    with refused("FabricUDMMode.ENABLED"):
        ttnn.set_fabric_config(
            ttnn.FabricConfig.FABRIC_2D, fabric_udm_mode=ttnn.FabricUDMMode.ENABLED
        )
    routers = ttnn.FabricRouterConfig()
    routers.max_packet_payload_size_bytes = 8192
    with refused("at most 7616, not 8192"):
        ttnn.set_fabric_config(ttnn.FabricConfig.FABRIC_1D, router_config=routers)
