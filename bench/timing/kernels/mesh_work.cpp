// The work of one chip in bench/meshes.py. Each node sums products of blocks of ROWS x DEPTH and of
// DEPTH x COLUMNS tiles. With RING, one node of each chip also passes signals to the next chip.

constexpr uint32_t kA = 0, kB = 1, kOut = 2;

#if defined(COMPUTE)
#include "api/compute/matmul.h"

void kernel_main() {
  mm_init(kA, kB, kOut);
  tile_regs_acquire();
  for (uint32_t step = 0; step < STEPS; ++step) {
    cb_wait_front(kA, ROWS * DEPTH);
    cb_wait_front(kB, DEPTH * COLUMNS);
    for (uint32_t tile = 0; tile < ROWS * COLUMNS; ++tile)
      for (uint32_t k = 0; k < DEPTH; ++k)
        matmul_tiles(kA, kB, tile / COLUMNS * DEPTH + k, k * COLUMNS + tile % COLUMNS, tile);
    cb_pop_front(kA, ROWS * DEPTH);
    cb_pop_front(kB, DEPTH * COLUMNS);
  }
  tile_regs_commit();
  tile_regs_wait();
  cb_reserve_back(kOut, ROWS * COLUMNS);
  for (uint32_t tile = 0; tile < ROWS * COLUMNS; ++tile)
    pack_tile(tile, kOut);
  cb_push_back(kOut, ROWS * COLUMNS);
  tile_regs_release();
}

#elif defined(RING)
#include "tt_metal/fabric/hw/inc/edm_fabric/edm_fabric_worker_adapters.hpp"
#include "tt_metal/fabric/hw/inc/packet_header_pool.h"

using namespace tt::tt_fabric;

void kernel_main() {
  const auto arrived = get_common_arg_val<uint32_t>(0);
  size_t next = 0;
  auto sender = WorkerToFabricEdmSender::build_from_args<ProgrammableCoreType::TENSIX>(next);
  auto* header = PacketHeaderPool::allocate_header();
  header->to_chip_unicast(1);
  header->to_noc_unicast_atomic_inc({get_noc_addr(arrived), 1});
  sender.open();
  for (uint32_t step = 1; step <= STEPS; ++step) {
    sender.wait_for_empty_write_slot();
    sender.send_payload_flush_blocking_from_address(uint32_t(header), sizeof(*header));
    noc_semaphore_wait_min(reinterpret_cast<volatile uint32_t*>(arrived), step);
  }
  sender.close();
}

#else
void kernel_main() {
  constexpr auto layout = TensorAccessorArgs<0>();
  const auto input = TensorAccessor(layout, get_common_arg_val<uint32_t>(0));
  const auto output = TensorAccessor(layout, get_common_arg_val<uint32_t>(1));
  const uint32_t node = get_absolute_logical_y() * 8 + get_absolute_logical_x();
  uint32_t page = node;
  const auto fetch = [&](uint32_t buffer, uint32_t tiles) {
    cb_reserve_back(buffer, tiles);
    for (uint32_t tile = 0; tile < tiles; ++tile)
      noc_async_read_page(page++ % PAGES, input, get_write_ptr(buffer) + tile * 2048);
    noc_async_read_barrier();
    cb_push_back(buffer, tiles);
  };
  for (uint32_t step = 0; step < STEPS; ++step) {
    fetch(kA, ROWS * DEPTH);
    fetch(kB, DEPTH * COLUMNS);
  }
  cb_wait_front(kOut, ROWS * COLUMNS);
  for (uint32_t tile = 0; tile < ROWS * COLUMNS; ++tile)
    noc_async_write_page(node * ROWS * COLUMNS + tile, output, get_read_ptr(kOut) + tile * 2048);
  noc_async_write_barrier();
  cb_pop_front(kOut, ROWS * COLUMNS);
}
#endif
