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
  static constexpr bool kFollowsLine = kFetch != Fetch::Shard && kFetch != Fetch::PerLine;
  static constexpr uint32_t kTileBytes = get_tile_size(Index);
  static constexpr uint32_t kFaceBytes = kTileBytes / 4;
  static constexpr uint32_t kFaceRowBytes = kFaceBytes / FACE_HEIGHT;

  static auto tensor() {
    return TensorAccessor(accessorArguments<Index>(), get_common_arg_val<uint32_t>(Index));
  }
  static bool isIn(const Batch& batch) {
    return kFollowsLine && (kInPasses >> batch.pass & 1) && (!kOnce || batch.inFirstLine);
  }
  uint32_t page(uint32_t ahead) const { return ring + (sent + ahead) % capacity * kTileBytes; }

  void beginLine(const Plan& plan, uint32_t line) {
    if constexpr (!kFollowsLine) {
      const uint32_t count = kFetch == Fetch::Shard ? plan.pitch : plan.amounts[Index];
      cb_reserve_back(Index, count);
      if constexpr (kFetch == Fetch::PerLine) {
        for (uint32_t i = 0; i < count; ++i)
          noc_async_read_page(line * count + i, tensor(), get_write_ptr(Index) + i * kTileBytes);
        noc_async_read_barrier();
      }
      cb_push_back(Index, count);
    }
    rest.beginLine(plan, line);
  }

  void readRowMajor(const Plan& plan, const Batch& batch) const {
    const auto from = tensor();
    const uint32_t amount = plan.amounts[Index];
    for (uint32_t i = 0, tile = batch.first; i < batch.count; ++i, ++tile) {
      if constexpr (kFetch == Fetch::Sticks)
        noc_async_read(from.get_noc_addr(tile / amount, tile % amount * 2 * kFaceRowBytes), page(i),
                       2 * kFaceRowBytes);
      else
        noc_async_read(from.get_noc_addr(batch.line, tile * kTileBytes), page(i),
                       std::min(kTileBytes, amount - tile * kTileBytes));
    }
  }

  /// While positions stay within the fastest axis, each page follows from the one before.
  void readTiled(const Plan& plan, const Batch& batch) const {
    const auto from = tensor();
    const auto extent = get_common_arg_val<uint32_t>(kAxes + 1);
    const auto stride = get_common_arg_val<uint32_t>(kAxes + 2 + Index);
    const int32_t step = plan.reversed ? -1 : 1;
    uint32_t position = batch.line * plan.length + plan.place(batch.first);
    for (uint32_t i = 0, source = 0, along = extent; i < batch.count; ++i) {
      if (along >= extent) {
        source = walk::pageAt(position, kAxes, kOperands, Index);
        along = position % extent;
      }
      const uint64_t address = from.get_noc_addr(source);
      const uint32_t to = page(i);
      noc_async_read(address, to, kFetch == Fetch::Tiles ? kTileBytes : kLeastRead);
      if constexpr (kFetch == Fetch::FirstRows)
        noc_async_read(address + kFaceBytes, to + kFaceBytes, kLeastRead);
      position += step;
      along += step;
      source += step * stride;
    }
  }

  void read(const Plan& plan, const Batch& batch) {
    if (isIn(batch)) {
      cb_reserve_back(Index, batch.count);
      if constexpr (kFetch == Fetch::Sticks || kFetch == Fetch::Flat)
        readRowMajor(plan, batch);
      else
        readTiled(plan, batch);
    }
    rest.read(plan, batch);
  }

  void push(const Batch& batch) {
    if (kFetch == Fetch::Sticks && isIn(batch)) { // A stick's second half belongs in the next face.
      for (uint32_t i = 0; i < batch.count; ++i)
        noc_async_read(get_noc_addr(page(i) + kFaceRowBytes), page(i) + kFaceBytes, kFaceRowBytes);
      noc_async_read_barrier();
    }
    // One by one, since a batch may pass the end of the ring.
    for (uint32_t i = 0; i < batch.count && isIn(batch); ++i, ++sent)
      cb_push_back(Index, 1);
    rest.push(batch);
  }

  /// Brings the ring to where the next line begins.
  void endLine(uint32_t spare) {
    if (kResident && kFollowsLine && !kOnce && spare != 0) {
      cb_reserve_back(Index, spare);
      cb_push_back(Index, spare);
      sent += spare;
    }
    rest.endLine(spare);
  }

  uint32_t ring = get_write_ptr(Index);
  uint32_t capacity = get_local_cb_interface(Index).fifo_num_pages;
  uint32_t sent = 0;
  Operands<Index + 1> rest;
};

template <>
struct Operands<kOperands> {
  void beginLine(const Plan&, uint32_t) {}
  void read(const Plan&, const Batch&) {}
  void push(const Batch&) {}
  void endLine(uint32_t) {}
};

} // namespace

void kernel_main() {
  const auto plan = commonRecord<Plan>(kOperands);
  const auto member = ownMember();
  Operands<0> operands;
  for (uint32_t line = member.firstLine; line < member.endLine; ++line) {
    operands.beginLine(plan, line);
    for (uint32_t pass = 0; pass < kPasses; ++pass) {
      for (uint32_t done = 0; done < member.count; done += plan.batch) {
        const Batch batch = {line, pass, member.first + done,
                             std::min(plan.batch, member.count - done), line == member.firstLine};
        operands.read(plan, batch);
        noc_async_read_barrier();
        operands.push(batch);
      }
    }
    operands.endLine(plan.pitch - member.count);
  }
}
