// Feeds one operand to a node, a block for each step along K. Both data-movement processors run it.
//
// Of the nodes that need the same block, one reads it and the others receive it. B's feeder brings
// the bias in the same way, and one of the two writes the result.

#include "api/dataflow/dataflow_api.h"

#include "arguments.h"
#include "gather/padding.h"
#include "gather/records.h"
#include "multicast.h"
#include "windows.h"

#include <tt-metalium/constants.hpp>

using namespace product_arguments;

namespace {

constexpr uint32_t kSide = get_compile_time_arg_val(0);
constexpr bool kDepthIsAcross = get_compile_time_arg_val(1); ///< K runs along the stored rows.
constexpr bool kWrites = get_compile_time_arg_val(2);
constexpr bool kReadsBias = get_compile_time_arg_val(3);
constexpr bool kConvolves = get_compile_time_arg_val(4);
constexpr bool kReadsWindows = kConvolves && kSide == 0;
/// On NoC 1, all answers from DRAM crowd into its two columns. A convolution's feeders share NoC 0.
constexpr uint8_t kReadingNoc = kConvolves ? 0 : noc_index;
/// Where it has no use for the result or the bias, it gets the operand once more.
constexpr auto kOperandArgs = TensorAccessorArgs<5>();
constexpr auto kResultArgs = TensorAccessorArgs<kOperandArgs.next_compile_time_args_offset()>();
constexpr auto kBiasArgs = TensorAccessorArgs<kResultArgs.next_compile_time_args_offset()>();
constexpr uint32_t kPlanIndex = 3;

constexpr uint32_t kTileBytes = get_tile_size(kSide);
constexpr uint32_t kTileSide = tt::constants::TILE_WIDTH;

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

/// Reads in the order of the tensor's pages, which spreads the reads over the banks.
template <typename Accessor>
void read(const Plan& plan, const Accessor& operand, uint32_t page, uint32_t count, uint32_t depth,
          uint32_t address) {
  const uint32_t rows = kDepthIsAcross ? count : depth;
  const uint32_t columns = kDepthIsAcross ? depth : count;
  const uint32_t width = kDepthIsAcross ? plan.depth : plan.extent[kSide];
  const uint32_t down = offsetOf(plan, kDepthIsAcross, !kDepthIsAcross);
  const uint32_t across = offsetOf(plan, !kDepthIsAcross, kDepthIsAcross);
  for (uint32_t row = 0; row < rows; ++row, page += width, address += down)
    for (uint32_t column = 0; column < columns; ++column)
      noc_async_read_page(page + column, operand, address + column * across, 0, kReadingNoc);
  noc_async_read_barrier(kReadingNoc);
}

template <typename Accessor>
void feed(const Plan& plan, const Block& block, const Accessor& operand, Multicast& line) {
  const uint32_t count = plan.inPlace[kSide] ? 0 : block.size[kSide];
  const uint32_t pages = plan.block[kSide] * plan.blockDepth;
  const uint32_t corner =
      firstPageOf(plan, block.matrix) + block.first[kSide] * (kDepthIsAcross ? plan.depth : 1);
  for (uint32_t done = 0; done < plan.depth; done += plan.blockDepth) {
    const uint32_t depth = least(plan.blockDepth, plan.depth - done);
    cb_reserve_back(kSide, pages);
    const bool sends = count != 0 && line.turnTo(done);
    if (kSide == 0 && sends && plan.sendsShards) {
      const uint32_t address = get_write_ptr(kSide);
      const uint64_t source = operand.get_noc_addr(corner + done);
      noc_async_read(source, address, count * depth * kTileBytes);
      line.send(static_cast<uint32_t>(source), address, count * depth * kTileBytes);
      noc_async_read_barrier();
    } else if (sends) {
      const uint32_t address = get_write_ptr(kSide);
      read(plan, operand, corner + done * (kDepthIsAcross ? 1 : plan.extent[kSide]), count, depth,
           address);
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
void feedWindows(const Plan& plan, const Block& block, const Accessor& image, Multicast& line) {
  constexpr uint32_t kRowBytes = kTileBytes / kTileSide;
  WindowReader reader(recordAt<Windows>(kPlanIndex + kWordsOf<Plan>), image);
  const uint32_t pages = plan.block[0] * plan.blockDepth;
  for (uint32_t done = 0; done < plan.depth; done += plan.blockDepth) {
    cb_reserve_back(kRowsBuffer, pages);
    if (block.size[0] != 0 && line.turnTo(0)) {
      const uint32_t address = get_write_ptr(kRowsBuffer);
      reader.read(block, done * kRowBytes, least(done + plan.blockDepth, plan.depth) * kRowBytes,
                  plan.blockDepth * kRowBytes, address);
      line.send(address, block.size[0] * plan.blockDepth * kTileBytes);
    } else if (block.size[0] != 0) {
      line.receive();
    }
    cb_push_back(kRowsBuffer, pages);
  }
}

template <typename Accessor>
void feedBias(const Plan& plan, const Block& block, const Accessor& bias, Multicast& line) {
  cb_reserve_back(kBiasBuffer, plan.block[1]);
  if (line.turnTo(0)) {
    const uint32_t address = get_write_ptr(kBiasBuffer);
    for (uint32_t i = 0; i < block.size[1]; ++i)
      noc_async_read_page(block.first[1] + i, bias, address + i * bias.get_aligned_page_size());
    noc_async_read_barrier();
    line.send(address, block.size[1] * bias.get_aligned_page_size());
  } else {
    line.receive();
  }
  cb_push_back(kBiasBuffer, plan.block[1]);
}

template <typename Accessor>
void write(const Plan& plan, const Block& block, const Accessor& result) {
  const uint32_t top = block.matrix * plan.extent[0] + block.first[0];
  block.forEachSubblock(plan, [&](uint32_t row, uint32_t column, uint32_t rows, uint32_t columns) {
    cb_wait_front(kResultBuffer, plan.subblockPages());
    const uint32_t address = get_read_ptr(kResultBuffer);
    for (uint32_t r = 0; r < rows; ++r)
      for (uint32_t c = 0; c < columns; ++c)
        noc_async_write_page((top + row + r) * plan.extent[1] + block.first[1] + column + c, result,
                             address + (r * plan.subblock[1] + c) * result.get_aligned_page_size());
    noc_async_writes_flushed();
    cb_pop_front(kResultBuffer, plan.subblockPages());
  });
}

} // namespace

void kernel_main() {
  const auto operand = TensorAccessor(kOperandArgs, get_common_arg_val<uint32_t>(0));
  const auto result = TensorAccessor(kResultArgs, get_common_arg_val<uint32_t>(1));
  const auto bias = TensorAccessor(kBiasArgs, get_common_arg_val<uint32_t>(2));
  const auto plan = recordAt<Plan>(kPlanIndex);
  const auto member = recordAt<Member, false>(0);
  Multicast line(recordAt<Line, false>(kWordsOf<Member>), kSide);
  for (uint32_t job = member.firstJob; job < member.endJob; job += plan.jobStep) {
    const Block block(plan, member, job);
    if constexpr (kReadsWindows)
      feedWindows(plan, block, operand, line);
    else
      feed(plan, block, operand, line);
    if (kReadsBias && block.size[1] != 0)
      feedBias(plan, block, bias, line);
    if (kWrites && !block.isEmpty())
      write(plan, block, result);
  }
  noc_async_write_barrier();
  noc_async_atomic_barrier();
}
