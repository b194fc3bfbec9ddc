// Reads the operands' tiles at this node's positions.

#include "pages.h"
#include "protocol.h"

#include <algorithm>
#include <tt-metalium/constants.hpp>

namespace {

using namespace walk;

constexpr uint32_t kOperands = get_compile_time_arg_val(0);
constexpr bool kHasGuides = get_compile_time_arg_val(1);
// A word for each operand follows, with whether it repeats and its `Part`, and then the accessors.
constexpr uint32_t kOperandWords = 2;

// The common runtime arguments, after the addresses.
enum : uint8_t { kRows = kOperands, kColumns, kAxes };

template <uint32_t Index>
constexpr auto accessorArguments() {
  if constexpr (Index == 0)
    return TensorAccessorArgs<Index + kOperandWords + kOperands>();
  else
    return TensorAccessorArgs<accessorArguments<Index - 1>().next_compile_time_args_offset()>();
}

#ifdef IN_PLACE
/// This node's positions count the tiles of its shard of the result. The operands of this mask have
/// such a shard too, which is their buffer.
constexpr uint32_t kInPlace = IN_PLACE;

uint32_t inWholeWalk(uint32_t position) {
  enum : uint8_t { kCorner = 2, kShardColumns, kRealColumns, kAcross };
  const auto columns = get_arg_val<uint32_t>(kShardColumns);
  const uint32_t row = position / columns;
  return get_arg_val<uint32_t>(kCorner) + row * get_arg_val<uint32_t>(kAcross) +
         std::min(position - row * columns, get_arg_val<uint32_t>(kRealColumns) - 1);
}
#else
constexpr uint32_t kInPlace = 0;

uint32_t inWholeWalk(uint32_t position) { return position; }
#endif

/// Operand `Index`, and through `rest` those after it.
template <uint32_t Index>
struct Operands {
  static constexpr bool kRepeats = get_compile_time_arg_val(kOperandWords + Index) & 1;
  static constexpr auto kPart =
      static_cast<Part>(get_compile_time_arg_val(kOperandWords + Index) >> 1);

  static void readTile(uint64_t from, uint32_t to) {
    constexpr uint32_t kFaceBytes = get_tile_size(Index) / 4;
    constexpr uint32_t kLeastRead = 64; // From DRAM, on the stricter chip.
    if constexpr (kPart == Part::Whole) {
      noc_async_read(from, to, get_tile_size(Index));
    } else {
      constexpr uint32_t kBytes = kPart == Part::FirstRow ? kLeastRead : kFaceBytes;
      constexpr uint32_t kSecond = kPart == Part::FirstRow ? kFaceBytes : 2 * kFaceBytes;
      noc_async_read(from, to, kBytes);
      noc_async_read(from + kSecond, to + kSecond, kBytes);
    }
  }

  /// Many cores queue for a tile that repeats, so those reads start first.
  void read(uint32_t position, uint32_t count) {
    if constexpr (kRepeats)
      readOwn(position, count);
    rest.read(position, count);
    if constexpr (!kRepeats)
      readOwn(position, count);
  }

  void readOwn(uint32_t position, uint32_t count) {
    const auto tensor =
        TensorAccessor(accessorArguments<Index>(), get_common_arg_val<uint32_t>(Index));
    cb_reserve_back(Index, count);
    struct {
      uint32_t page;
      uint32_t slot;
    } latest = {.page = UINT32_MAX};
    for (uint32_t at = position; at < position + count && !(kInPlace >> Index & 1); ++at, ++sent) {
      const uint32_t page = pageAt(inWholeWalk(at), kAxes, kOperands, Index);
      const uint32_t slot = ring + sent % capacity * get_tile_size(Index);
      // A tile that is broadcast may still lie in its place from the ring's last lap.
      if (kRepeats && sent >= capacity &&
          page == pageAt(inWholeWalk(at - capacity), kAxes, kOperands, Index))
        continue;
      // Or it is on its way already. Many cores want it, so its bank is slow to send it again.
      if (kRepeats && page == latest.page) {
        copies[pending++] = {.from = latest.slot, .to = slot};
      } else {
        readTile(tensor.get_noc_addr(page), slot);
        latest = {.page = page, .slot = slot};
      }
    }
  }

  /// Once the reads have landed. Returns whether it has started any transfer.
  bool copy() {
    const bool any = kRepeats && pending != 0;
    for (; any && pending != 0; --pending)
      readTile(get_noc_addr(copies[pending - 1].from), copies[pending - 1].to);
    return rest.copy() || any;
  }

  void push(uint32_t count) {
    // One by one, since a batch may pass the end of the ring.
    for (uint32_t i = 0; i < count; ++i)
      cb_push_back(Index, 1);
    rest.push(count);
  }

  uint32_t ring = get_write_ptr(Index);
  uint32_t capacity = get_local_cb_interface(Index).fifo_num_pages;
  uint32_t sent = 0;
  struct {
    uint32_t from;
    uint32_t to;
  } copies[kBatch];
  uint32_t pending = 0;
  Operands<Index + 1> rest;
};

template <>
struct Operands<kOperands> {
  void read(uint32_t, uint32_t) {}
  bool copy() { return false; }
  void push(uint32_t) {}
};

void writeGuides() {
  using namespace tt::constants;
  const auto rows = get_common_arg_val<uint32_t>(kRows);
  const auto columns = get_common_arg_val<uint32_t>(kColumns);
  cb_reserve_back(kGuides, kGuideCount);
  auto* tiles = reinterpret_cast<tt_l1_ptr uint32_t (*)[TILE_HW]>(get_write_ptr(kGuides));
  for (uint32_t i = 0; i < TILE_WIDTH; ++i) {
    const uint32_t inRow = i / FACE_WIDTH * FACE_HW + i % FACE_WIDTH;
    const uint32_t inColumn = i / FACE_HEIGHT * 2 * FACE_HW + i % FACE_HEIGHT * FACE_WIDTH;
    tiles[kRealColumns][inRow] = i < columns;
    tiles[kRealRows][inColumn] = i < rows;
    tiles[kColumnIndex][inRow] = i;
  }
  cb_push_back(kGuides, kGuideCount);
}

} // namespace

void kernel_main() {
  if constexpr (kHasGuides)
    writeGuides();

  Operands<0> operands;
  const auto last = get_arg_val<uint32_t>(1);
  for (auto next = get_arg_val<uint32_t>(0); kOperands > 0 && next < last; next += kBatch) {
    const uint32_t count = std::min(kBatch, last - next);
    operands.read(next, count);
    noc_async_read_barrier();
    const bool copies = operands.copy();
    if (copies) { // The first tiles are never copies.
      operands.push(1);
      noc_async_read_barrier();
    }
    operands.push(count - copies);
  }
}
