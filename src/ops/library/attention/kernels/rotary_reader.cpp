// Reads the rows that are to be rotated, and their cosines and sines. See rotary.h.

#include "rotary.h"
#include "tiles.h"

namespace {

using namespace attention;
using namespace rotary;

constexpr auto kTurn = static_cast<Turn>(get_compile_time_arg_val(0));

template <Buffer Which>
void readRow(uint32_t row, uint32_t width, uint32_t onlyRow = kNone) {
  const auto tensor = tensorAt<Which, 1>();
  cb_reserve_back(Which, width);
  const uint32_t address = get_write_ptr(Which);
  const uint32_t bytes = get_tile_size(Which);
  for (uint32_t i = 0; i < width; ++i) {
    if (onlyRow == kNone)
      noc_async_read_page(row * width + i, tensor, address + i * bytes);
    else
      readRows(tensor.get_noc_addr(row * width + i), address + i * bytes, bytes, onlyRow, 1);
  }
}

void pushRow(Buffer buffer, uint32_t width, uint32_t realRows) {
  const uint32_t bytes = get_tile_size(buffer);
  for (uint32_t i = 0; i < width && realRows < kSide; ++i)
    clearPadding(get_write_ptr(buffer) + i * bytes, bytes, realRows, kSide);
  cb_push_back(buffer, width);
}

/// In bfloat16: [0, I; -I, 0], which takes (a, b) to (-b, a).
void makeMatrix() {
  cb_reserve_back(kMatrix, 1);
  auto* faces = reinterpret_cast<tt_l1_ptr uint16_t (*)[kHalf][kHalf]>(get_write_ptr(kMatrix));
  memset(faces, 0, get_tile_size(kMatrix));
  for (uint32_t i = 0; i < kHalf; ++i) {
    faces[1][i][i] = 0x3F80;
    faces[2][i][i] = 0xBF80;
  }
}

} // namespace

void kernel_main() {
  const auto plan = recordAt<Plan>(kMatrix + 1);
  const auto first = get_arg_val<uint32_t>(0);
  for (uint32_t unit = first, held = kNone; unit < get_arg_val<uint32_t>(1); ++unit) {
    const uint32_t tableRow = plan.tableRowOf(unit);
    readRow<kInput>(plan.inputRowOf(unit), plan.width);
    if (tableRow != held) {
      readRow<kCosines>(tableRow, plan.width, plan.spreadRow);
      readRow<kSines>(tableRow, plan.width, plan.spreadRow);
    }
    if (kTurn == Turn::Matrix && unit == first)
      readRow<kMatrix>(0, 1);
    if (kTurn == Turn::Halves && unit == first)
      makeMatrix();
    noc_async_read_barrier();

    const auto realRows = [&](uint32_t rows, bool mayClear) {
      return mayClear && plan.clearsPadding != 0 ? elementsIn(plan.rowTileOf(unit), rows) : kSide;
    };
    if (kTurn != Turn::Tiles && unit == first)
      cb_push_back(kMatrix, 1);
    if (tableRow != held)
      for (const Buffer table : {kCosines, kSines})
        pushRow(table, plan.width, realRows(plan.tableRows, plan.spreadRow == kNone));
    pushRow(kInput, plan.width, realRows(plan.rows, true));
    held = tableRow;
  }
}
