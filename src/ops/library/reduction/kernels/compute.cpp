// Reduces each of this node's parts of lines to one tile: first tile into tile, element by element,
// and then across the rows or columns of that one. All of it is on the SFPU, in 32 bits.

#include "walk/tiles.h"

namespace {

using namespace walk;

constexpr uint32_t kInput = 0;
constexpr auto kHow = static_cast<Fold>(get_compile_time_arg_val(0));
constexpr bool kOverRows = get_compile_time_arg_val(1);
constexpr bool kOverColumns = get_compile_time_arg_val(2);
constexpr DataFormat kFormat = DataFormat::NUMBER_FORMAT;

/// A line has a tile with padding at the end of every so many tiles; 0 if it has none.
enum : uint8_t { kColumnsPeriod, kRowsPeriod, kRowTiles, kFactor, kDivisor, kLength, kParts };

void foldIntoFirstRow() {
  foldRows<kHow, kFormat>();
  keepOnly<kFirstRow>(0, 0);
}

} // namespace

void kernel_main() {
  const auto length = get_common_arg_val<uint32_t>(kLength);
  const auto parts = get_common_arg_val<uint32_t>(kParts);
  const auto columnsPeriod = get_common_arg_val<uint32_t>(kColumnsPeriod);
  const auto rowsPeriod = get_common_arg_val<uint32_t>(kRowsPeriod);
  const auto rowTiles = get_common_arg_val<uint32_t>(kRowTiles);
  const auto factor = get_common_arg_val<uint32_t>(kFactor);
  const auto divisor = get_common_arg_val<float>(kDivisor);

  start(kInput, kInput);
  if constexpr (kOverRows || kOverColumns)
    cb_wait_front(kGuides, kGuideCount);
  for (auto part = get_arg_val<uint32_t>(0); part < get_arg_val<uint32_t>(1); ++part) {
    const uint32_t first = startOfPart(part % parts, parts, length);
    const uint32_t last = startOfPart(part % parts + 1, parts, length);
    tile_regs_acquire();
    for (uint32_t tile = first; tile < last; ++tile) {
      const uint32_t slot = tile != first;
      cb_wait_front(kInput, 1);
      load(kInput, 0, slot);
      cb_pop_front(kInput, 1);
      if (kOverColumns && columnsPeriod != 0 && (tile + 1) % columnsPeriod == 0)
        keepOnly<kRealColumns>(slot, identity<kHow, kFormat>());
      if (kOverRows && rowsPeriod != 0 && tile % rowsPeriod >= rowsPeriod - rowTiles)
        keepOnly<kRealRows>(slot, identity<kHow, kFormat>());
      if (tile != first)
        combine<kHow, kFormat>();
    }

    if constexpr (kOverRows)
      foldIntoFirstRow();
    if constexpr (kOverColumns) {
      transposeSlot();
      foldIntoFirstRow();
      if constexpr (!kOverRows)
        transposeSlot();
    }
    if (bitsOf(divisor) != bitsOf(1)) {
      SFPU(fill_tile, 1, divisor);
      SFPU(div_binary_tile, 0, 1, 0);
    }
    if (factor != bitsOf(1)) {
      binop_with_scalar_tile_init();
      mul_unary_tile(0, factor);
    }
    storeResult<kFormat>();
  }
}
