// Reads this member's part of each of its lines. A line may be passed over several times, and each
// operand is read in some of the passes.

#include "protocol.h"
#include "walk/pages.h"

#include "records.h"

#include <algorithm>
#include <tt-metalium/constants.hpp>

namespace {

using namespace lines;
using namespace tt::constants;

constexpr uint32_t kOperands = get_compile_time_arg_val(0);
constexpr uint32_t kPasses = get_compile_time_arg_val(1);
constexpr bool kResident = get_compile_time_arg_val(2);
// Three words for each operand follow, and then the accessors.
constexpr uint32_t kOperandWords = 3;

// The common runtime arguments: the addresses, the plan, and then the axes.
constexpr uint32_t kAxes = kOperands + kPlanWords;
constexpr uint32_t kLeastRead = 64; ///< From DRAM, on the stricter chip.

template <uint32_t Index>
constexpr auto accessorArguments() {
  if constexpr (Index == 0)
    return TensorAccessorArgs<Index + kOperandWords + 3 * kOperands>();
  else
    return TensorAccessorArgs<accessorArguments<Index - 1>().next_compile_time_args_offset()>();
}

/// Some tiles of a line, in one pass.
struct Batch {
  uint32_t line;
  uint32_t pass;
  uint32_t first;
  uint32_t count;
  uint32_t turn;
  bool inFirstLine;
};

/// Operand `Index`, and through `rest` those after it.
template <uint32_t Index>
struct Operands {
  static constexpr auto kFetch =
      static_cast<Fetch>(get_compile_time_arg_val(kOperandWords + 3 * Index));
  static constexpr uint32_t kInPasses = get_compile_time_arg_val(kOperandWords + 3 * Index + 1);
  /// It is the same for all lines, and stays in its buffer.
  static constexpr bool kOnce = get_compile_time_arg_val(kOperandWords + 3 * Index + 2);
  static constexpr bool kPerLine = kFetch == Fetch::PerLine || kFetch == Fetch::RowPerLine;
  static constexpr bool kFollowsLine = kFetch != Fetch::Shard && !kPerLine;
  static constexpr uint32_t kTileBytes = get_tile_size(Index);
  static constexpr uint32_t kFaceBytes = kTileBytes / 4;
  static constexpr uint32_t kFaceRowBytes = kFaceBytes / FACE_HEIGHT;

  static auto tensor() {
    return TensorAccessor(accessorArguments<Index>(), get_common_arg_val<uint32_t>(Index));
  }
  static bool isIn(const Batch& batch) {
    return kFollowsLine && (kInPasses >> batch.pass & 1) && (!kOnce || batch.inFirstLine);
  }
  uint32_t page(uint32_t ahead) const {
    ahead += next;
    return ring + (ahead < capacity ? ahead : ahead - capacity) * kTileBytes;
  }
  void advance(uint32_t pages) { next += next + pages < capacity ? pages : pages - capacity; }

  static void readTile(uint64_t address, uint32_t to) {
    constexpr bool kWhole =
        kFetch == Fetch::Tiles || kFetch == Fetch::PerLine || kTileBytes % TILE_HW != 0;
    noc_async_read(address, to, kWhole ? kTileBytes : kLeastRead);
    if constexpr (!kWhole)
      noc_async_read(address + kFaceBytes, to + kFaceBytes, kLeastRead);
  }

  void beginLine(const Plan& plan, uint32_t line) {
    if constexpr (!kFollowsLine) {
      const uint32_t count = kFetch == Fetch::Shard ? plan.pitch : plan.amounts[Index];
      cb_reserve_back(Index, count);
      const uint32_t place = kFetch == Fetch::RowPerLine
                                 ? walk::pageAt(line * plan.length, kAxes, kOperands, Index)
                                 : line;
      for (uint32_t i = 0; kPerLine && i < count; ++i)
        readTile(tensor().get_noc_addr(place * count + i), get_write_ptr(Index) + i * kTileBytes);
      rest.beginLine(plan, line);
      if constexpr (kPerLine)
        noc_async_read_barrier();
      cb_push_back(Index, count);
    } else {
      rest.beginLine(plan, line);
    }
  }

  void readRowMajor(const Plan& plan, const Batch& batch, uint32_t waiting) const {
    const auto from = tensor();
    const uint32_t amount = plan.amounts[Index];
    for (uint32_t i = 0, tile = batch.first; i < batch.count; ++i, ++tile) {
      if constexpr (kFetch == Fetch::Sticks)
        noc_async_read(from.get_noc_addr(tile / amount, tile % amount * 2 * kFaceRowBytes),
                       page(waiting + i), 2 * kFaceRowBytes);
      else
        noc_async_read(from.get_noc_addr(batch.line, tile * kTileBytes), page(waiting + i),
                       std::min(kTileBytes, amount - tile * kTileBytes));
    }
  }

  /// While positions stay within the fastest axis, each page follows from the one before.
  void readTiled(const Plan& plan, const Batch& batch, uint32_t waiting) const {
    const auto from = tensor();
    const auto extent = get_common_arg_val<uint32_t>(kAxes + 1);
    const auto stride = get_common_arg_val<uint32_t>(kAxes + 2 + Index);
    const int32_t step = plan.reversed ? -1 : 1;
    const uint32_t first = batch.line * plan.length + plan.place(batch.first);
    const uint32_t source = walk::pageAt(first, kAxes, kOperands, Index);
    const uint32_t along = first < extent ? first : first % extent;
    inTurn(batch.count, batch.turn, [&](uint32_t i) {
      const uint32_t ahead = i * step;
      readTile(from.get_noc_addr(along + ahead < extent
                                     ? source + ahead * stride
                                     : walk::pageAt(first + ahead, kAxes, kOperands, Index)),
               page(waiting + i));
    });
  }

  /// `waiting` tiles have been asked for, and not yet pushed.
  void read(const Plan& plan, const Batch& batch, uint32_t waiting) {
    if (isIn(batch)) {
      cb_reserve_back(Index, waiting + batch.count);
      if constexpr (kFetch == Fetch::Sticks || kFetch == Fetch::Flat)
        readRowMajor(plan, batch, waiting);
      else
        readTiled(plan, batch, waiting);
    }
    rest.read(plan, batch, waiting);
  }

  void push(const Batch& batch) {
    if (kFetch == Fetch::Sticks && isIn(batch)) { // A stick's second half belongs in the next face.
      for (uint32_t i = 0; i < batch.count; ++i)
        noc_async_read(get_noc_addr(page(i) + kFaceRowBytes), page(i) + kFaceBytes, kFaceRowBytes);
      noc_async_read_barrier();
    }
    // One by one, since a batch may pass the end of the ring.
    if (isIn(batch)) {
      for (uint32_t i = 0; i < batch.count; ++i)
        cb_push_back(Index, 1);
      advance(batch.count);
    }
    rest.push(batch);
  }

  /// Brings the ring to where the next line begins.
  void endLine(uint32_t spare) {
    if (kResident && kFollowsLine && !kOnce && spare != 0) {
      cb_reserve_back(Index, spare);
      cb_push_back(Index, spare);
      advance(spare);
    }
    rest.endLine(spare);
  }

  uint32_t ring = get_write_ptr(Index);
  uint32_t capacity = get_local_cb_interface(Index).fifo_num_pages;
  uint32_t next = 0; ///< The page of the ring that is filled next.
  Operands<Index + 1> rest;
};

template <>
struct Operands<kOperands> {
  void beginLine(const Plan&, uint32_t) {}
  void read(const Plan&, const Batch&, uint32_t) {}
  void push(const Batch&) {}
  void endLine(uint32_t) {}
};

} // namespace

void kernel_main() {
  const auto plan = commonRecord<Plan>(kOperands);
  const auto member = ownMember();
  const uint32_t tiles = member.count;
  // Compute can begin on half of a short part while the rest is on its way.
  const uint32_t most = std::min(plan.batch, std::max<uint32_t>(2, (tiles + 1) / 2));
  const uint32_t first = member.first;
  const uint32_t firstLine = member.firstLine;
  const uint32_t turn = member.turn;
  Operands<0> operands;
  for (uint32_t line = firstLine; line < member.endLine; ++line) {
    operands.beginLine(plan, line);
    for (uint32_t pass = 0; pass < kPasses; ++pass) {
      const auto batchAt = [&](uint32_t done) -> Batch {
        return {line, pass, first + done, std::min(most, tiles - done), turn, line == firstLine};
      };
      // The next batch is asked for before this one has come. Their reads have different tags.
      for (uint32_t done = 0, asked = 0, tag = 1; done < tiles; done += most, tag ^= 3) {
        for (; asked < tiles && asked <= done + most; asked += most) {
          if (tiles > most)
            noc_async_read_set_trid(asked == done ? tag : tag ^ 3);
          operands.read(plan, batchAt(asked), asked - done);
        }
        tiles > most ? noc_async_read_barrier_with_trid(tag) : noc_async_read_barrier();
        operands.push(batchAt(done));
      }
    }
    operands.endLine(plan.pitch - tiles);
  }
  if (tiles > most)
    noc_async_read_set_trid(0);
}
