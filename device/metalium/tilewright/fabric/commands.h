// What a packet can ask of the chip that receives it, under Metalium's names.
#pragma once

#include "tilewright/packet.h"
#include "tt_metal/fabric/hw/inc/noc_addr.h"

#include <initializer_list>

#define NOC_SCATTER_WRITE_MAX_CHUNKS 4
#define NOC_SCATTER_WRITE_ATOMIC_INC_FUSED_WRITE_CHUNKS 2

namespace tt::tt_fabric {

inline constexpr uint8_t NOC_SCATTER_WRITE_MIN_CHUNKS = 2;

enum eth_chan_directions : uint8_t { EAST, WEST, NORTH, SOUTH, Z, COUNT };

/// A router refuses those after the first five.
enum NocSendType : uint8_t {
  NOC_UNICAST_WRITE,
  NOC_UNICAST_INLINE_WRITE,
  NOC_UNICAST_ATOMIC_INC,
  NOC_FUSED_UNICAST_ATOMIC_INC,
  NOC_UNICAST_SCATTER_WRITE,
  NOC_MULTICAST_WRITE,
  NOC_MULTICAST_ATOMIC_INC,
  NOC_UNICAST_READ,
  NOC_SPARSE_MCAST_WRITE
};
enum ChipSendType : uint8_t { CHIP_UNICAST, CHIP_MULTICAST };

inline constexpr uint8_t edm_to_local_chip_noc = 1;
constexpr uint8_t get_fabric_worker_noc() { return noc_index; }

struct MulticastRoutingCommandHeader {
  uint8_t start_distance_in_hops;
  uint8_t range_hops;
};

/// Bit n asks for the chip that is n + 1 hops away.
template <typename Header>
struct SparseMulticastRoutingCommandHeader {
  uint16_t hop_mask;
};

struct NocUnicastCommandHeader {
  uint64_t noc_address;
};

struct NocUnicastInlineWriteCommandHeader {
  uint64_t noc_address;
  uint32_t value;
};

/// With `flush`, the increment waits until the router's earlier writes have landed.
struct NocUnicastAtomicIncCommandHeader {
  ALWI NocUnicastAtomicIncCommandHeader(uint64_t address, uint32_t val, bool flush = true)
      : noc_address(address), val(val), flush(flush) {}

  uint64_t noc_address;
  uint32_t val;
  bool flush;
};

struct NocUnicastAtomicIncFusedCommandHeader {
  ALWI NocUnicastAtomicIncFusedCommandHeader(uint64_t address, uint64_t semaphore, uint32_t val,
                                             bool flush = true)
      : noc_address(address), semaphore_noc_address(semaphore), val(val), flush(flush) {}

  uint64_t noc_address;
  uint64_t semaphore_noc_address;
  uint32_t val;
  bool flush;
};

/// The last chunk has no size: it takes what is left of the payload.
struct NocUnicastScatterCommandHeader {
  ALWI NocUnicastScatterCommandHeader(std::initializer_list<uint64_t> addresses,
                                      std::initializer_list<uint16_t> sizes = {}) {
    fill(addresses.begin(), addresses.size(), sizes.begin(), sizes.size());
  }
  ALWI NocUnicastScatterCommandHeader(const uint64_t* addresses, const uint16_t* sizes,
                                      uint8_t count) {
    fill(addresses, count, sizes, count - 1);
  }

  uint64_t noc_address[NOC_SCATTER_WRITE_MAX_CHUNKS] = {};
  uint16_t chunk_size[NOC_SCATTER_WRITE_MAX_CHUNKS - 1] = {};
  uint8_t chunk_count = 0;
  uint8_t chunk_encoding = 0;

private:
  ALWI void fill(const uint64_t* addresses, uint32_t count, const uint16_t* sizes, uint32_t sized) {
    tw::check(count <= NOC_SCATTER_WRITE_MAX_CHUNKS && sized < NOC_SCATTER_WRITE_MAX_CHUNKS);
    chunk_count = count;
    for (uint32_t i = 0; i < count; ++i)
      noc_address[i] = addresses[i];
    for (uint32_t i = 0; i < sized; ++i)
      chunk_size[i] = sizes[i];
  }
};

/// Two chunks, and then an increment.
struct NocUnicastScatterAtomicIncFusedCommandHeader {
  ALWI NocUnicastScatterAtomicIncFusedCommandHeader(std::initializer_list<uint64_t> addresses,
                                                    uint64_t semaphore,
                                                    std::initializer_list<uint16_t> sizes,
                                                    uint16_t val, bool flush = true)
      : semaphore_noc_address(semaphore), val(val), flush(flush) {
    tw::check(addresses.size() == 2 && sizes.size() == 1);
    noc_address[0] = addresses.begin()[0];
    noc_address[1] = addresses.begin()[1];
    chunk_size[0] = *sizes.begin();
  }

  uint64_t noc_address[2];
  uint64_t semaphore_noc_address;
  uint16_t chunk_size[1];
  uint16_t val;
  bool flush;
};

union NocCommandFields {
  NocUnicastCommandHeader unicast_write;
  NocUnicastInlineWriteCommandHeader unicast_inline_write;
  NocUnicastAtomicIncCommandHeader unicast_seminc;
  NocUnicastAtomicIncFusedCommandHeader unicast_seminc_fused;
  NocUnicastScatterCommandHeader unicast_scatter_write;
};

} // namespace tt::tt_fabric
