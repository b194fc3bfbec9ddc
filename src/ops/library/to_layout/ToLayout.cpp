// ttnn.to_layout, ttnn.tilize and ttnn.untilize.

#include "ops/kits/gather/Rearrange.h"

#include "ops/Operation.h"

namespace tw::ops {
namespace {

Tensor toPaddedLayout(const Tensor& input, Layout layout, double padValue, const Output& output) {
  const uint32_t fill = layout == Layout::Tile ? fillBits("pad_value", padValue, input.dtype()) : 0;
  return toLayout(input, layout, output, fill);
}

template <Layout Wanted>
Tensor toFixedLayout(const Tensor& input, bool, const Output& output) {
  return toLayout(input, Wanted, output);
}

void registerAll() {
  register_operation(
      "ttnn.to_layout",
      "The same elements in tiles or in rows. Tiles are padded with `pad_value`, and block floats "
      "become bfloat16 in rows.",
      {overload(toPaddedLayout,
                {"tensor|input_tensor", "layout", "dtype", "memory_config", {"pad_value", 0.0}})});
  const std::vector<Parameter> parameters = {
      "input_tensor", kKeywordsOnly, {"use_multicore", true}};
  register_operation("ttnn.tilize", "`to_layout` with TILE_LAYOUT.",
                     {overload(toFixedLayout<Layout::Tile>, parameters)});
  register_operation("ttnn.untilize", "`to_layout` with ROW_MAJOR_LAYOUT.",
                     {overload(toFixedLayout<Layout::RowMajor>, parameters)});
}

const Registration kRegistration(registerAll);

} // namespace

} // namespace tw::ops
