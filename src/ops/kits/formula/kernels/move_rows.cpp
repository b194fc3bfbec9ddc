// Reads the operands' rows into this node's tiles, or writes the result's from them. See ../Rows.h.

#include "api/dataflow/dataflow_api.h"
#include "walk/protocol.h"

#include <algorithm>
#include <tt-metalium/constants.hpp>

namespace {

using tt::constants::TILE_HW;

constexpr bool kReads = get_compile_time_arg_val(0);
constexpr uint32_t kTensors = get_compile_time_arg_val(1);
constexpr uint32_t kFirstBuffer = kReads ? 0 : uint32_t{walk::kResult};

// The common runtime arguments, after the addresses.
enum : uint8_t { kRows = kTensors, kWidth, kPitch };

/// Where the next tile begins.
struct Place {
  uint32_t row;
  uint32_t column;
};

/// Starts the transfers of the `ahead`-th tile from the buffers' pointers, for tensor `Index` and
/// those after it. Returns the place of the tile after it.
template <uint32_t Index = 0, uint32_t Words = 2>
Place transfer(Place place, uint32_t ahead) {
  constexpr auto kArguments = TensorAccessorArgs<Words>();
  if constexpr (Index + 1 < kTensors)
    transfer<Index + 1, kArguments.next_compile_time_args_offset()>(place, ahead);

  constexpr uint32_t kBuffer = kFirstBuffer + Index;
  const uint32_t elementBytes = get_tile_size(kBuffer) / TILE_HW;
  const auto tensor = TensorAccessor(kArguments, get_common_arg_val<uint32_t>(Index));
  const auto rows = get_common_arg_val<uint32_t>(kRows);
  const auto width = get_common_arg_val<uint32_t>(kWidth);
  const auto pitch = get_common_arg_val<uint32_t>(kPitch);
  const uint32_t tile =
      (kReads ? get_write_ptr(kBuffer) : get_read_ptr(kBuffer)) + ahead * get_tile_size(kBuffer);
  for (uint32_t done = 0; done < TILE_HW && place.row < rows;) {
    const uint32_t room = TILE_HW - done;
    const uint64_t remote = tensor.get_noc_addr(place.row, place.column * elementBytes);
    const uint32_t bytes = std::min(room, width - place.column) * elementBytes;
    if constexpr (kReads)
      noc_async_read(remote, tile + done * elementBytes, bytes);
    else
      noc_async_write(tile + done * elementBytes, remote, bytes);
    const uint32_t step = std::min(room, pitch - place.column);
    done += step;
    place = place.column + step == pitch ? Place{place.row + 1, 0} : Place{place.row, place.column + step};
  }
  return place;
}

} // namespace

void kernel_main() {
  const auto first = get_arg_val<uint32_t>(0);
  const auto last = get_arg_val<uint32_t>(1);
  const auto pitch = get_common_arg_val<uint32_t>(kPitch);
  const uint64_t start = uint64_t{first} * TILE_HW;
  Place place = {static_cast<uint32_t>(start / pitch), static_cast<uint32_t>(start % pitch)};

  constexpr uint32_t kBatch = kReads ? walk::kBatch : 1;
  for (uint32_t tile = first; tile < last; tile += kBatch) {
    const uint32_t count = std::min(kBatch, last - tile);
    for (uint32_t buffer = kFirstBuffer; buffer < kFirstBuffer + kTensors; ++buffer)
      kReads ? cb_reserve_back(buffer, count) : cb_wait_front(buffer, count);
    for (uint32_t ahead = 0; ahead < count; ++ahead)
      place = transfer(place, ahead);
    kReads ? noc_async_read_barrier() : noc_async_writes_flushed();
    for (uint32_t buffer = kFirstBuffer; buffer < kFirstBuffer + kTensors; ++buffer)
      kReads ? cb_push_back(buffer, count) : cb_pop_front(buffer, count);
  }
  if constexpr (!kReads)
    noc_async_write_barrier();
}
