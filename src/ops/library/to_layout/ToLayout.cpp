// Between rows and tiles, and the padding of tiles.

#include "ops/kits/gather/Rearrange.h"

#include "ops/kits/gather/Retile.h"

namespace tw::ops {
namespace {

using SubGrid = std::optional<Cores>;

bool fillsItsTiles(const Tensor& tensor) {
  return TensorSpec{tensor.shape()}.paddedShape() == withRank(tensor.shape(), 2);
}

Tensor converted(const Tensor& input, Layout layout, double padValue, const Output& output) {
  const uint32_t fill = layout == Layout::Tile ? fillBits("pad_value", padValue, input.dtype()) : 0;
  if (layout == Layout::Tile && input.layout() != layout && !output.memory_config &&
      !canHold(input.memoryConfig(), {input.shape()}))
    warnCard("the shards of its result would not be whole tiles", "give a memory_config");
  return deliver(toLayout(input, layout, output, fill), output);
}

/// As in ttnn, a tensor that has the layout is the result, whatever type and place are asked.
Tensor toPaddedLayout(const Tensor& input, Layout layout, const SubGrid&, double padValue,
                      const Output& output) {
  if (input.layout() == layout && !output.output_tensor)
    return layout == Layout::RowMajor || padValue == 0 ? input
                                                       : converted(input, layout, padValue, {});
  if (layout == Layout::RowMajor && output.dtype && output.dtype != rowFormat(input.dtype()))
    warnCard("it cannot change the type on the way to ROW_MAJOR_LAYOUT", "use ttnn.typecast first");
  return converted(input, layout, padValue, output);
}

Tensor tilizeWithZeros(const Tensor& input, bool, const SubGrid&, const Output& output) {
  if (input.layout() == Layout::Tile)
    warnCard("it can only tilize row-major data", "use ttnn.to_layout");
  return converted(input, Layout::Tile, 0, output);
}

Tensor tilize(const Tensor& input, bool multicore, bool, const Value& tile, const SubGrid& cores,
              const Output& output) {
  const TileShape shape = tileOf("tile", tile).value_or(TileShape());
  if (!shape.isFull() || !input.tile().isFull()) {
    const Tensor full = tilizeWithZeros(input, multicore, cores, {output.dtype, MemoryConfig{}});
    Output placed = output;
    if (!output.output_tensor && !output.memory_config)
      placed.memory_config =
          fitted(input.memoryConfig(), {input.shape(), full.dtype(), Layout::Tile, shape});
    return deliver(retile(full, shape, placed), placed);
  }
  if (input.layout() == Layout::RowMajor && !fillsItsTiles(input))
    warnCard("the height and the width must be multiples of 32", "use ttnn.to_layout");
  return tilizeWithZeros(input, multicore, cores, output);
}

Tensor tilizeWithValue(const Tensor& input, const Shape& padded, double value, bool, const SubGrid&,
                       const Output& output) {
  const Shape least = withRank(TensorSpec{input.shape()}.paddedShape(), padded.size());
  if (least.size() != padded.size() || !std::ranges::equal(least, padded, std::less_equal()) ||
      TensorSpec{padded}.paddedShape() != padded)
    refuse("output_tensor_shape", "whole tiles that hold a tensor of " + shapeText(input.shape()),
           shapeText(padded));
  if (input.layout() == Layout::Tile)
    warnCard("it can only tilize row-major data", "use ttnn.to_layout");
  return converted(input, Layout::Tile, value, output);
}

Tensor untilize(const Tensor& input, bool, const SubGrid&, const Output& output) {
  if (input.layout() == Layout::RowMajor)
    warnCard("it can only untilize tiled data", "use ttnn.to_layout");
  return toLayout(input, Layout::RowMajor, output);
}

Tensor untilizeUpTo(const Tensor& input, const Shape& last, bool, const SubGrid&, Output output) {
  const Shape padded = input.spec().paddedShape();
  const size_t rank = input.shape().size();
  if (last.size() != rank || !std::ranges::equal(last, std::span(padded).last(rank), std::less()))
    refuse("output_tensor_end", "an index into the padded shape " + shapeText(padded),
           shapeText(last));
  if (input.layout() == Layout::RowMajor)
    warnCard("it can only untilize tiled data", "use ttnn.slice");
  const bool takesPadding = !std::ranges::equal(last, input.shape(), std::less());
  const Tensor source =
      takesPadding ? input.reinterpretedAs({padded.end() - std::ssize(last), padded.end()}).value()
                   : input;
  Piece piece = Piece::whole(source.shape());
  for (AxisMap& map : piece.axes)
    map.length = map.period = last[map.from] + 1;
  if (!output.memory_config)
    output.memory_config =
        fitted(input.memoryConfig(), {piece.end(), rowFormat(input.dtype()), Layout::RowMajor});
  return gather({source}, {piece.end(), {piece}, Layout::RowMajor}, output);
}

Tensor fillPadding(const Tensor& input, double value, const Output&) {
  const uint32_t fill = fillBits("fill_value", value, input.dtype());
  if (input.layout() == Layout::RowMajor)
    warnCard("its input must be tiled");
  if (input.layout() == Layout::RowMajor || fillsItsTiles(input))
    return input;
  return gather(input, Piece::whole(input.shape()), {.output_tensor = input}, fill);
}

void registerAll() {
  const Parameter multicore = {"use_multicore", true};
  const Parameter cores = {"sub_core_grids", std::nullopt};
  register_operation(
      "ttnn.to_layout",
      "The same elements in tiles or in rows. Tiles are padded with `pad_value`, and block floats "
      "become bfloat16 in rows. A tensor that has the layout is itself the result, whatever "
      "`dtype` and `memory_config` ask.",
      {overload(
          toPaddedLayout,
          {"tensor|input_tensor", "layout", "dtype", "memory_config", cores, {"pad_value", 0.0}})},
      {.takesEmptyTensors = true, .deliversItself = true, .takesSmallTiles = true});
  register_operation("ttnn.tilize", "`to_layout` with TILE_LAYOUT, in tiles of the size `tile`.",
                     {overload(tilize, {"input_tensor",
                                        kKeywordsOnly,
                                        multicore,
                                        {"use_low_perf", false},
                                        {"tile", std::nullopt},
                                        cores})},
                     kTakesAnyTiles);
  register_operation("ttnn.tilize_with_zero_padding", "`to_layout` with TILE_LAYOUT.",
                     {overload(tilizeWithZeros, {"input_tensor", kKeywordsOnly,
                                                 "dtype|output_dtype", multicore, cores})},
                     kMovesData);
  register_operation("ttnn.tilize_with_val_padding",
                     "`to_layout` with TILE_LAYOUT and a `pad_value`. The padding ends with the "
                     "last tile that has an element.",
                     {overload(tilizeWithValue, {"input_tensor", "output_tensor_shape", "pad_value",
                                                 kKeywordsOnly, multicore, cores})},
                     kMovesData);
  register_operation("ttnn.untilize", "`to_layout` with ROW_MAJOR_LAYOUT.",
                     {overload(untilize, {"input_tensor", kKeywordsOnly, multicore, cores})},
                     kTakesAnyTiles);
  register_operation("ttnn.untilize_with_unpadding",
                     "In rows, the elements up to and with the index `output_tensor_end`.",
                     {overload(untilizeUpTo, {"input_tensor", "output_tensor_end", kKeywordsOnly,
                                              multicore, cores})});
  register_operation("ttnn.fill_implicit_tile_padding",
                     "Sets the padding of a tensor's tiles, in place.",
                     {overload(fillPadding, {"input_tensor", "fill_value"})}, kMovesData);
}

const Registration kRegistration(registerAll);

} // namespace
} // namespace tw::ops
