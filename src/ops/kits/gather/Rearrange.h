// The gathers that other operations need on the way: to another layout, shape or order of axes.
// For each `fill`, see `fillBits`.
#pragma once

#include "ops/kits/gather/Gather.h"

#include <functional>

namespace tw::ops {

/// Returns `input` itself if it has the layout. Block floats become bfloat16 in rows.
Tensor toLayout(const Tensor& input, Layout layout, const Output& output = {}, uint32_t fill = 0);

/// The input itself, or a copy in tiles.
Tensor tiled(const Tensor& input);

/// The input itself if it lies there and has that type, and otherwise a copy.
Tensor toMemoryConfig(const Tensor& input, const Output& output);
inline Tensor toMemoryConfig(const Tensor& input, const MemoryConfig& memory) {
  return toMemoryConfig(input, Output{.memory_config = memory});
}

/// For an operation that, on a card, does not choose shards.
void warnIfLacksShardSpec(const Output& output);

/// The input itself, or an interleaved copy if its pages are not just its rows.
Tensor inWholeRows(const Tensor& input);

/// Replaces the elements that `box`, which only slices, takes from `target`. `input` has the shape
/// `box.end()`, and any type and layout.
void writeInto(const Tensor& target, const Piece& box, const Tensor& input);

/// `run` makes a tiled result. This gives it the layout of `input`, and the place that is asked.
Tensor inLayoutOf(const Tensor& input, const Output& output,
                  const std::function<Tensor(const Output&)>& run);

/// `shape` has as many elements as `input`. The result shares its storage if it can.
Tensor reshape(const Tensor& input, const Shape& shape, const Output& output = {});

/// Axis i of the result is axis `order[i]` of `input`.
Tensor permute(const Tensor& input, const std::vector<uint32_t>& order, const Output& output = {},
               uint32_t fill = 0);

/// Exchanges two axes, which count from either end.
Tensor transpose(const Tensor& input, int64_t dim1, int64_t dim2, const Output& output = {},
                 uint32_t fill = 0);

} // namespace tw::ops
