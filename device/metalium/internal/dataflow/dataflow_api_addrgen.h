// NoC addresses: of a core, a rectangle of cores, a bank, or a page that is interleaved over banks.
// Coordinates are translated ones, and the same on both NoCs.
#pragma once

#include "api/alignment.h"
#include "api/debug/assert.h"

enum NocMode : uint8_t { DM_DEDICATED_NOC, DM_DYNAMIC_NOC };

inline constexpr uint8_t noc_index = NOC_INDEX;
inline constexpr uint8_t noc_mode = NOC_MODE;
inline constexpr uint8_t worker_logical_col_to_virtual_col[] = {TW_TRANSLATED_COLUMNS};
inline constexpr uint8_t worker_logical_row_to_virtual_row[] = {TW_TRANSLATED_ROWS};

inline constexpr struct {
  ALWI uint8_t operator[](uint32_t noc) const {
    return worker_logical_col_to_virtual_col[get_absolute_logical_x()];
  }
} my_x;

inline constexpr struct {
  ALWI uint8_t operator[](uint32_t noc) const {
    return worker_logical_row_to_virtual_row[get_absolute_logical_y()];
  }
} my_y;

#define VIRTUAL_TENSIX_START_X (worker_logical_col_to_virtual_col[0])
#define VIRTUAL_TENSIX_START_Y (worker_logical_row_to_virtual_row[0])
#define NOC_X(x) (x)
#define NOC_Y(y) (y)
#define DYNAMIC_NOC_X(noc, x) (x)
#define DYNAMIC_NOC_Y(noc, y) (y)
#define NOC_XY_ADDR(x, y, address) (::tw::abi::nocAddress(x, y, address))

ALWI uint64_t get_noc_addr(uint32_t x, uint32_t y, uint32_t address, uint8_t noc = noc_index) {
  return tw::abi::nocAddress(x, y, address);
}

ALWI uint64_t get_noc_addr(uint32_t address, uint8_t noc = noc_index) {
  return get_noc_addr(my_x[noc], my_y[noc], address, noc);
}

/// The rectangle runs from start to end in the direction of flow, so NoC 1 swaps the corners.
ALWI uint64_t get_noc_multicast_addr(uint32_t x_start, uint32_t y_start, uint32_t x_end,
                                     uint32_t y_end, uint32_t address, uint8_t noc = noc_index) {
  return tw::abi::multicastAddress(x_start, y_start, x_end, y_end, address);
}

template <bool Dram>
ALWI uint64_t get_noc_addr_from_bank_id(uint32_t bank, uint32_t address, uint8_t noc = noc_index) {
  ASSERT(bank < (Dram ? NUM_DRAM_BANKS : NUM_L1_BANKS)); // NOLINT(bugprone-chained-comparison)
  return tw::host::pageAddress(Dram, address, 0, bank);
}

// The firmware's tables, from which some kernels put the address of a DRAM bank together.
#define NOC_ADDR_COORD_SHIFT 32
inline constexpr int32_t bank_to_dram_offset[NUM_DRAM_BANKS] = {};
inline constexpr struct {
  ALWI uint32_t operator[](uint32_t bank) const {
    return get_noc_addr_from_bank_id<true>(bank, 0) >> NOC_ADDR_COORD_SHIFT;
  }
} dram_bank_to_noc_xy[NUM_NOCS] = {};

namespace tw {

template <typename T>
concept AddressGenerator = requires(const T& pages) { pages.get_noc_addr(0U, 0U, noc_index); };

template <bool Dram>
inline constexpr uint32_t kPageAlignment = Dram ? DRAM_ALIGNMENT : L1_ALIGNMENT;

/// What a call that moves a whole page moves.
template <AddressGenerator Pages>
ALWI uint32_t pageBytes(const Pages& pages) {
  if constexpr (requires { pages.page_size; })
    return pages.page_size;
  else if constexpr (requires { pages.log_base_2_of_page_size; })
    return 1U << pages.log_base_2_of_page_size;
  else
    return pages.get_aligned_page_size();
}

ALWI bool isLocal(uint64_t address) {
  return address >> abi::kNocOffsetBits == get_noc_addr(0) >> abi::kNocOffsetBits;
}

} // namespace tw

template <bool Dram>
struct InterleavedAddrGen {
  static constexpr bool is_dram = Dram;

  uint32_t bank_base_address;
  uint32_t page_size;
  uint32_t aligned_page_size = align_power_of_2(page_size, tw::kPageAlignment<Dram>);

  ALWI uint64_t get_noc_addr(uint32_t page, uint32_t offset = 0, uint8_t noc = noc_index) const {
    return tw::host::pageAddress(Dram, bank_base_address, aligned_page_size, page) + offset;
  }
};

/// For tiles: the format, not `page_size`, sets the distance between pages.
template <bool Dram, uint32_t TileElements = tt::constants::TILE_HW>
struct InterleavedAddrGenFast {
  static_assert(TileElements == tt::constants::TILE_HW,
                "Tilewright does not implement tiles other than 32 x 32");
  static constexpr bool is_dram = Dram;

  uint32_t bank_base_address;
  uint32_t page_size;
  DataFormat data_format;

  ALWI uint64_t get_noc_addr(uint32_t page, uint32_t offset = 0, uint8_t noc = noc_index) const {
    return tw::host::pageAddress(Dram, bank_base_address, tw::tileBytes(data_format), page) +
           offset;
  }
};

template <bool Dram, bool Fast = false>
struct InterleavedPow2AddrGen {
  static constexpr bool is_dram = Dram;

  uint32_t bank_base_address;
  uint32_t log_base_2_of_page_size;

  ALWI uint64_t get_noc_addr(uint32_t page, uint32_t offset = 0, uint8_t noc = noc_index) const {
    return InterleavedAddrGen<Dram>{bank_base_address, tw::pageBytes(*this)}.get_noc_addr(page,
                                                                                          offset);
  }
};

template <bool Dram>
using InterleavedPow2AddrGenFast = InterleavedPow2AddrGen<Dram, true>;

template <bool Dram, uint32_t PageBytes>
ALWI InterleavedAddrGen<Dram> get_interleaved_addr_gen(uint32_t base) {
  return {base, PageBytes};
}

template <bool Dram, bool IsPowerOfTwo>
ALWI InterleavedAddrGen<Dram> get_interleaved_addr_gen(uint32_t base, uint32_t size,
                                                       uint32_t log2_size) {
  return {base, IsPowerOfTwo ? 1U << log2_size : size};
}

template <bool Dram, bool IsLogarithm>
ALWI InterleavedAddrGen<Dram> get_interleaved_addr_gen(uint32_t base, uint32_t size) {
  return get_interleaved_addr_gen<Dram, IsLogarithm>(base, size, size);
}

template <tw::AddressGenerator Pages>
ALWI uint64_t get_noc_addr(uint32_t page, const Pages& pages, uint32_t offset = 0,
                           uint8_t noc = noc_index) {
  return pages.get_noc_addr(page, offset, noc);
}
