// Writes the result's tiles at this node's positions. Before each line, it does its part of the
// folds that compute needs for that line.

#include "pages.h"
#include "protocol.h"

#include <tt-metalium/constants.hpp>

namespace {

using namespace walk;

// The common runtime arguments.
enum : uint8_t { kAddress, kLineLength, kFolds, kAxes };

/// The SFPU cannot move values between rows, and the FPU would cut them to TF32. But a tile that is
/// copied from the start of a later row has that row on top, with all its bits.
void shiftRows(const Round& round) {
  using namespace tt::constants;
  constexpr uint32_t kRowBytes = FACE_WIDTH * sizeof(uint32_t);
  constexpr uint32_t kFaceBytes = FACE_HW * sizeof(uint32_t);
  cb_wait_front(kUnfolded, 1);
  cb_reserve_back(kShifted, round.copies);
  for (uint32_t copy = 0; copy < round.copies; ++copy) {
    const uint32_t row = copy * round.stride;
    const uint32_t offset = row / FACE_HEIGHT * 2 * kFaceBytes + row % FACE_HEIGHT * kRowBytes;
    // The left face whole, to reach the rows of the right one.
    noc_async_read(get_noc_addr(get_read_ptr(kUnfolded) + offset),
                   get_write_ptr(kShifted) + copy * 4 * kFaceBytes,
                   kFaceBytes + round.stride * kRowBytes);
  }
  noc_async_read_barrier();
  cb_push_back(kShifted, round.copies);
  cb_pop_front(kUnfolded, 1);
}

} // namespace

void kernel_main() {
  const auto result =
      TensorAccessor(TensorAccessorArgs<0>(), get_common_arg_val<uint32_t>(kAddress));
  const auto length = get_common_arg_val<uint32_t>(kLineLength);
  const auto folds = get_common_arg_val<uint32_t>(kFolds);
  const auto last = get_arg_val<uint32_t>(1);
  for (auto line = get_arg_val<uint32_t>(0); line < last; line += length) {
    for (uint32_t fold = 0; fold < folds; ++fold)
      for (const Round& round : kRounds)
        shiftRows(round);
    for (uint32_t position = line; position < line + length; ++position) {
      cb_wait_front(kResult, 1);
      noc_async_write_page(pageAt(position, kAxes, 1, 0), result, get_read_ptr(kResult));
      noc_async_writes_flushed();
      cb_pop_front(kResult, 1);
    }
  }
  noc_async_write_barrier();
}
