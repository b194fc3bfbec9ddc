// Reads the operands' rows into this node's tiles, or writes the result's from them. See ../Rows.h.

#include "api/dataflow/dataflow_api.h"
#include "gather/records.h"
#include "walk/protocol.h"

#include <algorithm>
#include <tt-metalium/constants.hpp>

namespace {

using tt::constants::TILE_HW;

constexpr bool kReads = get_compile_time_arg_val(0);
constexpr uint32_t kTensors = get_compile_time_arg_val(1);
constexpr uint32_t kBroadcast = get_compile_time_arg_val(2);
constexpr uint32_t kFirstPiece = get_compile_time_arg_val(3);
constexpr uint32_t kFirstBuffer = kReads ? 0 : uint32_t{walk::kResult};

/// The common runtime arguments, after the addresses.
struct Strips {
  uint32_t rows;
  uint32_t width;
  uint32_t pitch;
};

/// Where the next tile begins.
struct Place {
  uint32_t left; ///< The strip's first column.
  uint32_t row;
  uint32_t column; ///< Within the strip.
};

/// For each broadcast operand, the end of the strip whose piece it has in L1.
uint32_t held[kTensors];

/// Starts the transfers of the `ahead`-th tile from the buffers' pointers, for tensor `Index` and
/// those after it. Returns the place of the tile after it.
template <uint32_t Index = 0, uint32_t Words = 4>
Place transfer(Strips strips, Place place, uint32_t ahead) {
  constexpr auto kArguments = TensorAccessorArgs<Words>();
  if constexpr (Index + 1 < kTensors)
    transfer<Index + 1, kArguments.next_compile_time_args_offset()>(strips, place, ahead);

  constexpr uint32_t kBuffer = kFirstBuffer + Index;
  const uint32_t elementBytes = get_tile_size(kBuffer) / TILE_HW;
  const auto tensor = TensorAccessor(kArguments, get_common_arg_val<uint32_t>(Index));
  const uint32_t rows = strips.rows;
  const uint32_t width = strips.width;
  const uint32_t pitch = strips.pitch;
  const auto addressOf = [&](uint32_t real) {
    if constexpr ((kBroadcast >> Index & 1) == 0) {
      return tensor.get_noc_addr(place.row, (place.left + place.column) * elementBytes);
    } else {
      const uint32_t piece = get_write_ptr(kFirstPiece + Index);
      if (held[Index] != place.left + pitch) {
        held[Index] = place.left + pitch;
        noc_async_read_barrier(); // Copies of the last piece may be under way.
        noc_async_read(tensor.get_noc_addr(0, place.left * elementBytes), piece,
                       real * elementBytes);
        noc_async_read_barrier();
      }
      return get_noc_addr(piece + place.column * elementBytes);
    }
  };

  const uint32_t tile =
      (kReads ? get_write_ptr(kBuffer) : get_read_ptr(kBuffer)) + ahead * get_tile_size(kBuffer);
  for (uint32_t done = 0; done < TILE_HW && place.left < width;) {
    const uint32_t step = std::min(TILE_HW - done, pitch - place.column);
    if (const uint32_t real = std::min(pitch, width - place.left); place.column < real) {
      const uint32_t bytes = std::min(step, real - place.column) * elementBytes;
      if constexpr (kReads)
        noc_async_read(addressOf(real), tile + done * elementBytes, bytes);
      else
        noc_async_write(tile + done * elementBytes, addressOf(real), bytes);
    }
    done += step;
    place.column += step;
    if (place.column == pitch)
      place = place.row + 1 < rows ? Place{place.left, place.row + 1, 0}
                                   : Place{place.left + pitch, 0, 0};
  }
  return place;
}

} // namespace

void kernel_main() {
  const auto first = get_arg_val<uint32_t>(0);
  const auto last = get_arg_val<uint32_t>(1);
  const auto strips = recordAt<Strips>(kTensors);
  const auto [rows, width, pitch] = strips;
  const uint64_t start = uint64_t{first} * TILE_HW;
  const auto line = static_cast<uint32_t>(start / pitch);
  Place place = {line / rows * pitch, line % rows, first * TILE_HW - line * pitch};

  constexpr uint32_t kBatch = kReads ? walk::kBatch : 1;
  for (uint32_t tile = first; tile < last; tile += kBatch) {
    const uint32_t count = std::min(kBatch, last - tile);
    for (uint32_t buffer = kFirstBuffer; buffer < kFirstBuffer + kTensors; ++buffer)
      kReads ? cb_reserve_back(buffer, count) : cb_wait_front(buffer, count);
    for (uint32_t ahead = 0; ahead < count; ++ahead)
      place = transfer(strips, place, ahead);
    kReads ? noc_async_read_barrier() : noc_async_writes_flushed();
    for (uint32_t buffer = kFirstBuffer; buffer < kFirstBuffer + kTensors; ++buffer)
      kReads ? cb_push_back(buffer, count) : cb_pop_front(buffer, count);
  }
  if constexpr (!kReads)
    noc_async_write_barrier();
}
