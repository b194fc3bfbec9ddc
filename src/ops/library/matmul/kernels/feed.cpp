// Feeds one operand to a node, a block for each step along K. Both data-movement processors run it.
//
// The members in a row of a team need the same blocks of A, and those in a column the same of B. So
// only the first of them reads, and multicasts once all have room. One of the two processors also
// reads the bias, and the other writes the result.

#include "api/dataflow/dataflow_api.h"

#include "arguments.h"
#include "gather/padding.h"
#include "gather/records.h"

#include <algorithm>
#include <tt-metalium/constants.hpp>

using namespace matmul_arguments;

namespace {

constexpr uint32_t kSide = get_compile_time_arg_val(0);
constexpr bool kDepthIsAcross = get_compile_time_arg_val(1); ///< K runs along the stored rows.
constexpr bool kWrites = get_compile_time_arg_val(2);
constexpr bool kReadsBias = get_compile_time_arg_val(3);
constexpr auto kOperandArgs = TensorAccessorArgs<4>();
/// Of the result or of the bias; without either, the operand's once more.
constexpr auto kOtherArgs = TensorAccessorArgs<kOperandArgs.next_compile_time_args_offset()>();
constexpr uint32_t kPlanIndex = 2;

constexpr uint32_t kTileBytes = get_tile_size(kSide);
constexpr uint32_t kTileSide = tt::constants::TILE_WIDTH;

volatile tt_l1_ptr uint32_t* wordAt(uint32_t address) {
  return reinterpret_cast<volatile tt_l1_ptr uint32_t*>(address);
}

/// The members of a team that share this node's blocks of the operand.
class Line {
public:
  Line(const Plan& plan, const Member& member)
      : place(member.place[1 - kSide]), listeners(plan.team[1 - kSide] - 1) {}

  bool leads() const { return place == 0; }

  void send(uint32_t block, uint32_t bytes) {
    if (listeners == 0)
      return;
    noc_semaphore_wait_min(wordAt(ready), ++count * listeners);
    noc_async_write_multicast(block, toListeners(block), bytes, listeners);
    // It keeps the signal behind the data, and ends the reading of the last signal's word.
    noc_async_writes_flushed();
    noc_semaphore_set(wordAt(sent), count);
    noc_semaphore_set_multicast(sent, toListeners(sent), listeners);
  }

  void receive() {
    noc_semaphore_inc(get_noc_addr(x(0), y(0), ready), 1);
    noc_semaphore_wait_min(wordAt(sent), ++count);
  }

private:
  uint32_t x(uint32_t member) const {
    return worker_logical_col_to_virtual_col[column + (kSide == 0 ? member - place : 0)];
  }
  uint32_t y(uint32_t member) const {
    return worker_logical_row_to_virtual_row[row + (kSide == 1 ? member - place : 0)];
  }

  uint64_t toListeners(uint32_t address) const {
    const uint32_t start = noc_index == 0 ? 1 : listeners;
    const uint32_t end = noc_index == 0 ? listeners : 1;
    return get_noc_multicast_addr(x(start), y(start), x(end), y(end), address);
  }

  const uint32_t place;
  const uint32_t listeners;
  const uint32_t column = get_absolute_logical_x();
  const uint32_t row = get_absolute_logical_y();
  const uint32_t ready = get_semaphore(readySemaphore(kSide));
  const uint32_t sent = get_semaphore(sentSemaphore(kSide));
  uint32_t count = 0;
};

uint32_t firstPageOf(const Plan& plan, uint32_t matrix) {
  uint32_t page = 0;
  for (uint32_t i = 0; i < plan.batchRank; ++i) {
    const auto axis = recordAt<BatchAxis>(kPlanIndex + kWordsOf<Plan> + i * kWordsOf<BatchAxis>);
    page += matrix % axis.extent * axis.stride[kSide];
    matrix /= axis.extent;
  }
  return page;
}

/// A's blocks lie row by row, and B's step by step of K.
uint32_t offsetOf(const Plan& plan, uint32_t along, uint32_t k) {
  return (kSide == 0 ? along * plan.blockDepth + k : k * plan.block[1] + along) * kTileBytes;
}

/// Padding along K would enter the sums, and zero in the other operand does not cancel a NaN.
void clearPadding(const Plan& plan, uint32_t tile) {
  constexpr uint32_t kElements = tt::constants::TILE_HW;
  constexpr bool kIsBlockFloat = kTileBytes % kElements != 0;
  constexpr uint32_t kBits = (kTileBytes - (kIsBlockFloat ? 64 : 0)) * 8 / kElements;
  fillPadding(tile, kBits, kIsBlockFloat, kDepthIsAcross ? kTileSide : plan.lastDepthElements,
              kDepthIsAcross ? plan.lastDepthElements : kTileSide);
}

template <typename Accessor>
void feed(const Plan& plan, const Block& block, const Accessor& operand, Line& line) {
  const uint32_t count = block.size[kSide];
  const uint32_t pages = plan.block[kSide] * plan.blockDepth;
  const uint32_t alongStride = kDepthIsAcross ? plan.depth : 1;
  const uint32_t depthStride = kDepthIsAcross ? 1 : plan.extent[kSide];
  const uint32_t corner = firstPageOf(plan, block.matrix) + block.first[kSide] * alongStride;
  for (uint32_t done = 0; done < plan.depth; done += plan.blockDepth) {
    const uint32_t depth = std::min(plan.blockDepth, plan.depth - done);
    cb_reserve_back(kSide, pages);
    const uint32_t address = get_write_ptr(kSide);
    if (count != 0 && line.leads()) {
      for (uint32_t along = 0; along < count; ++along)
        for (uint32_t k = 0; k < depth; ++k)
          noc_async_read_page(corner + along * alongStride + (done + k) * depthStride, operand,
                              address + offsetOf(plan, along, k));
      noc_async_read_barrier();
      if (done + depth == plan.depth && plan.lastDepthElements != kTileSide)
        for (uint32_t along = 0; along < count; ++along)
          clearPadding(plan, address + offsetOf(plan, along, depth - 1));
      line.send(address, offsetOf(plan, count - 1, depth - 1) + kTileBytes);
    } else if (count != 0) {
      line.receive();
    }
    cb_push_back(kSide, pages);
  }
}

template <typename Accessor>
void readBias(const Plan& plan, const Block& block, const Accessor& bias) {
  cb_reserve_back(kBiasBuffer, plan.block[1]);
  for (uint32_t i = 0; i < block.size[1]; ++i)
    noc_async_read_page(block.first[1] + i, bias,
                        get_write_ptr(kBiasBuffer) + i * bias.get_aligned_page_size());
  noc_async_read_barrier();
  cb_push_back(kBiasBuffer, plan.block[1]);
}

template <typename Accessor>
void write(const Plan& plan, const Block& block, const Accessor& result) {
  const uint32_t pages = plan.subblock[0] * plan.subblock[1];
  const uint32_t top = block.matrix * plan.extent[0] + block.first[0];
  block.forEachSubblock(plan, [&](uint32_t row, uint32_t column, uint32_t rows, uint32_t columns) {
    cb_wait_front(kResultBuffer, pages);
    uint32_t address = get_read_ptr(kResultBuffer);
    for (uint32_t r = 0; r < rows; ++r)
      for (uint32_t c = 0; c < columns; ++c, address += result.get_aligned_page_size())
        noc_async_write_page((top + row + r) * plan.extent[1] + block.first[1] + column + c, result,
                             address);
    noc_async_writes_flushed();
    cb_pop_front(kResultBuffer, pages);
  });
}

} // namespace

void kernel_main() {
  const auto operand = TensorAccessor(kOperandArgs, get_common_arg_val<uint32_t>(0));
  const auto other = TensorAccessor(kOtherArgs, get_common_arg_val<uint32_t>(1));
  const auto plan = recordAt<Plan>(kPlanIndex);
  const auto member = recordAt<Member, false>(0);
  Line line(plan, member);
  for (uint32_t job = member.team; job < plan.jobs; job += plan.teams) {
    const Block block(plan, member, job);
    if (kReadsBias && !block.isEmpty())
      readBias(plan, block, other);
    feed(plan, block, operand, line);
    if constexpr (kWrites)
      write(plan, block, other);
  }
  noc_async_write_barrier();
  noc_async_atomic_barrier();
}
