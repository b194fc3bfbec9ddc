// Sends the outcome of a core's steps to other chips, over one link.
//
// A chip that has not begun the program may still be using the memory of its result. So each core
// first tells those that will write to its chip that it is ready, and waits to hear the same.

#include "api/dataflow/dataflow_api.h"
#include "steps.h"
#include "tt_metal/fabric/hw/inc/edm_fabric/edm_fabric_worker_adapters.hpp"
#include "tt_metal/fabric/hw/inc/noc_addr.h"
#include "tt_metal/fabric/hw/inc/packet_header_pool.h"
#include "tt_metal/fabric/hw/inc/tt_fabric_api.h"

using namespace exchange;
using namespace tt::tt_fabric;

constexpr uint32_t kBuffer = get_compile_time_arg_val(0);
constexpr bool kTellsEachBatch = kBuffer != kOwn; ///< The receiver passes partial sums on.
constexpr uint32_t kPacketBytes = get_compile_time_arg_val(1);
constexpr uint32_t kPiecesInPacket = get_compile_time_arg_val(2);
/// Routers write on NoC 1, where a bank of DRAM may have other coordinates.
constexpr uint8_t kRoutersNoc = 1;

namespace {

class Link {
public:
  Link(const Duties& duties, size_t firstArgument)
      : duties(duties),
        sender(
            WorkerToFabricEdmSender::build_from_args<ProgrammableCoreType::TENSIX>(firstArgument)),
        header(PacketHeaderPool::allocate_header()) {
    sender.open();
  }

  void close() { sender.close(); }

  void aimAt(const Reach& reach) {
#ifdef FABRIC_2D
    const auto hops = [&](eth_chan_directions direction) -> uint16_t {
      return duties.direction == direction ? reach.count : 0;
    };
    if (reach.count == 1)
      fabric_set_unicast_route(header, reach.firstChip, 0);
    else
      fabric_set_mcast_route(header, reach.firstChip, 0, hops(EAST), hops(WEST), hops(NORTH),
                             hops(SOUTH));
#else
    header->to_chip_multicast(MulticastRoutingCommandHeader{static_cast<uint8_t>(reach.firstHop),
                                                            static_cast<uint8_t>(reach.count)});
#endif
  }

  /// After all that has been sent has landed.
  void increment(uint32_t role, uint32_t address) {
    header->to_noc_unicast_atomic_inc(NocUnicastAtomicIncCommandHeader{
        safe_get_noc_addr(duties.column, duties.rows[role], address, kRoutersNoc), 1, true});
    sender.wait_for_empty_write_slot();
    sendHeader();
  }

  void write(uint32_t from, uint64_t to, uint32_t bytes) {
    for (uint32_t done = 0; done < bytes; done += kPacketBytes) {
      const uint32_t part = std::min(kPacketBytes, bytes - done);
      header->to_noc_unicast_write(NocUnicastCommandHeader{to + done}, part);
      send(from + done, part);
    }
  }

  /// `count` pieces of `bytes` each, in one packet.
  void scatter(uint32_t from, const uint64_t* to, uint8_t count, uint16_t bytes) {
    const uint16_t sizes[] = {bytes, bytes, bytes};
    header->to_noc_unicast_scatter_write(NocUnicastScatterCommandHeader(to, sizes, count),
                                         count * bytes);
    send(from, count * bytes);
  }

private:
  void send(uint32_t from, uint32_t bytes) {
    sender.wait_for_empty_write_slot();
    sender.send_payload_without_header_non_blocking_from_address(from, bytes);
    sendHeader();
  }
  void sendHeader() {
    sender.send_payload_flush_blocking_from_address(reinterpret_cast<uint32_t>(header),
                                                    sizeof(PACKET_HEADER_TYPE));
  }

  const Duties& duties;
  WorkerToFabricEdmSender sender;
  volatile PACKET_HEADER_TYPE* header;
};

} // namespace

void kernel_main() {
  const auto target = TensorAccessor(TensorAccessorArgs<3>(), get_common_arg_val<uint32_t>(0));
  const auto pages = recordAt<Pages>(1);
  const auto duties = recordAt<Duties, false>(0);
  const uint32_t way = get_absolute_logical_y();
  if (duties.steps + duties.senders.count + duties.readies == 0)
    return;

  Link link(duties, endOfSteps(duties.steps));
  if (duties.senders.count != 0) {
    link.aimAt(duties.senders);
    link.increment(kBackward - way, pages.semaphores + kReady);
  }
  if (duties.readies != 0) {
    noc_semaphore_wait_min(semaphoreAt(pages, kReady), duties.readies);
    noc_semaphore_set(semaphoreAt(pages, kReady), 0);
  }

  forEachStep([&](const Step& step) {
    link.aimAt(step.receivers);
    Cursor cursor(pages, step.target, step.firstPiece);
    forEachBatch(step, pages.batch, [&](uint32_t left) {
      cb_wait_front(kBuffer, pages.batch);
      for (uint32_t from = get_read_ptr(kBuffer); left != 0;) {
        const uint32_t count = std::min(left, kPiecesInPacket);
        const uint32_t bytes = cursor.bytes();
        uint64_t to[kPiecesInPacket];
        for (uint32_t i = 0; i < count; ++i, cursor.advance())
          to[i] = target.get_noc_addr(cursor.page, cursor.offset, kRoutersNoc);
        count == 1 ? link.write(from, to[0], bytes) : link.scatter(from, to, count, bytes);
        from += count * pages.pieceBytes;
        left -= count;
      }
      cb_pop_front(kBuffer, pages.batch);
      if constexpr (kTellsEachBatch)
        link.increment(step.told, pages.semaphores + arrivals(way));
    });
    if constexpr (!kTellsEachBatch)
      link.increment(step.told, pages.semaphores + arrivals(way));
  });
  link.close();
  noc_async_write_barrier();
}
