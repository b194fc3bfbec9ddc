// Moves this node's squares of 32 x 32 elements from one tensor to another with tiles of another
// size. Each is read whole, put in its new order within L1, and written.

#include "api/dataflow/dataflow_api.h"

#include <algorithm>
#include <cstring>

namespace {

constexpr uint32_t kSquare = 32;
constexpr uint32_t kFace = 16;
constexpr uint32_t kFaceRowBytes = get_compile_time_arg_val(0);

// The common runtime arguments, after the two addresses.
enum : uint8_t { kSquaresDown = 2, kSquaresAcross, kTileCounts };

struct Square {
  uint32_t matrix;
  uint32_t top; ///< In elements, as is the next.
  uint32_t left;
};

/// The input or the output, with the buffer of that number.
template <uint32_t Index>
struct Side {
  static constexpr uint32_t kHeight = get_compile_time_arg_val(1 + 4 * Index);
  static constexpr uint32_t kWidth = get_compile_time_arg_val(2 + 4 * Index);
  static constexpr uint32_t kExponentBytes = get_compile_time_arg_val(3 + 4 * Index);
  static constexpr uint32_t kStride = get_compile_time_arg_val(4 + 4 * Index);
  static constexpr uint32_t kFaceRows = std::min(kHeight, kFace);
  static constexpr uint32_t kBytes = kSquare / kHeight * (kSquare / kWidth) * kStride;

  /// The part of a square that the tensor's tiles reach.
  uint32_t rowsOf(Square square) const { return std::min(kSquare, down * kHeight - square.top); }
  uint32_t columnsOf(Square square) const {
    return std::min(kSquare, across * kWidth - square.left);
  }

  // Each takes an element's place in the square.
  uint32_t tileAt(uint32_t row, uint32_t column) const {
    return start + (row / kHeight * (kSquare / kWidth) + column / kWidth) * kStride;
  }
  static uint32_t faceRowOf(uint32_t row, uint32_t column) {
    const uint32_t face = row % kHeight / kFace * (kWidth / kFace) + column % kWidth / kFace;
    return face * kFaceRows + row % kFaceRows;
  }
  uint32_t exponentAt(uint32_t row, uint32_t column) const {
    return tileAt(row, column) + faceRowOf(row, column);
  }
  uint32_t elementAt(uint32_t row, uint32_t column) const {
    return tileAt(row, column) + kExponentBytes + faceRowOf(row, column) * kFaceRowBytes;
  }

  /// `visit` gets a page of the tensor, and its place in L1.
  template <typename Visit>
  void forEachTile(Square square, Visit visit) const {
    const uint32_t corner =
        (square.matrix * down + square.top / kHeight) * across + square.left / kWidth;
    for (uint32_t row = 0; row < rowsOf(square); row += kHeight)
      for (uint32_t column = 0; column < columnsOf(square); column += kWidth)
        visit(corner + row / kHeight * across + column / kWidth, tileAt(row, column));
  }

  uint32_t start = get_write_ptr(Index);
  uint32_t down = get_common_arg_val<uint32_t>(kTileCounts + 2 * Index);
  uint32_t across = get_common_arg_val<uint32_t>(kTileCounts + 2 * Index + 1);
};

void* pointerTo(uint32_t address) { return reinterpret_cast<void*>(address); }

void rearrange(const Side<0>& from, const Side<1>& to, Square square) {
  constexpr uint32_t kRun = std::min(Side<0>::kFaceRows, Side<1>::kFaceRows);
  constexpr uint32_t kRunBytes = kRun * kFaceRowBytes;
  const uint32_t rows = std::min(from.rowsOf(square), to.rowsOf(square));
  const uint32_t columns = std::min(from.columnsOf(square), to.columnsOf(square));
  for (uint32_t row = 0; row < rows; row += kRun) {
    for (uint32_t column = 0; column < columns; column += kFace) {
      const uint32_t source = from.elementAt(row, column);
      const uint32_t target = to.elementAt(row, column);
      if constexpr (kRunBytes % L1_ALIGNMENT == 0)
        noc_async_read(get_noc_addr(source), target, kRunBytes);
      else
        memcpy(pointerTo(target), pointerTo(source), kRunBytes);
      if constexpr (Side<0>::kExponentBytes != 0)
        memcpy(pointerTo(to.exponentAt(row, column)), pointerTo(from.exponentAt(row, column)),
               kRun);
    }
  }
  noc_async_read_barrier();
}

} // namespace

void kernel_main() {
  constexpr auto kInputArgs = TensorAccessorArgs<9>();
  constexpr auto kOutputArgs = TensorAccessorArgs<kInputArgs.next_compile_time_args_offset()>();
  const auto input = TensorAccessor(kInputArgs, get_common_arg_val<uint32_t>(0));
  const auto output = TensorAccessor(kOutputArgs, get_common_arg_val<uint32_t>(1));
  const auto down = get_common_arg_val<uint32_t>(kSquaresDown);
  const auto across = get_common_arg_val<uint32_t>(kSquaresAcross);
  const Side<0> from;
  const Side<1> to;

  const auto end = get_arg_val<uint32_t>(1);
  for (auto index = get_arg_val<uint32_t>(0); index < end; ++index) {
    const Square square = {index / across / down, index / across % down * kSquare,
                           index % across * kSquare};
    from.forEachTile(square, [&](uint32_t page, uint32_t address) {
      noc_async_read_page(page, input, address);
    });
    noc_async_writes_flushed();
    // Larger tiles have more padding.
    if (to.rowsOf(square) > from.rowsOf(square) || to.columnsOf(square) > from.columnsOf(square))
      memset(pointerTo(to.start), 0, Side<1>::kBytes);
    noc_async_read_barrier();
    rearrange(from, to, square);
    to.forEachTile(square, [&](uint32_t page, uint32_t address) {
      noc_async_write_page(page, output, address);
    });
  }
  noc_async_write_barrier();
}
