// Every operation that only moves data is a gather: it says where each element of its result comes
// from, axis by axis, and one set of kernels does the rest. Elements keep all their bits, except
// that block floats are rounded again where other elements come to share their exponent.
#pragma once

#include "ops/framework/Registry.h"

namespace tw::ops {

/// Along one axis, coordinate `begin + i` of the result, for i below `length`, takes coordinate
///
///   start + step * ((i / divisor + shift) % period)
///
/// of the source's axis `from`.
struct AxisMap {
  uint32_t from = 0;
  uint32_t start = 0;
  uint32_t step = 1;
  uint32_t period = 1;
  uint32_t begin = 0;
  uint32_t length = 1;
  uint32_t divisor = 1;
  uint32_t shift = 0;
  float ratio = 0; ///< If not 0, it takes the place of 1 / divisor. Not for the last axis.
};

/// A box of the result that comes from one source.
struct Piece {
  Shape view;                ///< The source's elements, in their order, are seen with this shape.
  std::vector<AxisMap> axes; ///< Those of the result; each of the view's is named once.

  /// Everything, in its order.
  static Piece whole(const Shape& view);
  /// The shape of a result that ends where this piece does.
  Shape end() const;
  bool isWhole() const;
};

struct Arrangement {
  Shape shape;
  std::vector<Piece> pieces;        ///< One for each source. They do not overlap.
  std::optional<Layout> layout;     ///< By default, that of the first source.
  std::optional<DataFormat> format; ///< Likewise. Only bfloat16 and block floats can change.
  uint32_t fill = 0;                ///< For padding and what no piece covers; see `fillBits`.
  /// If set, it has the result's shape without the last axis, and names rows of the source.
  std::optional<Tensor> indices;
  /// If set, the result replaces what this piece would take from `Output::output_tensor`.
  std::optional<Piece> box;
};

/// The sources have one format. It takes one launch if they are row-major, or if whole tiles or
/// few enough parts of them can be moved; otherwise they are untilized first.
Tensor gather(const std::vector<Tensor>& sources, const Arrangement& arrangement,
              const Output& output);
Tensor gather(const Tensor& source, const Piece& piece, const Output& output, uint32_t fill = 0);

/// As in ttnn, a piece that is all of the source gives the source itself.
Tensor gatherOrAlias(const Tensor& source, const Piece& piece, const Output& output,
                     uint32_t fill = 0);

/// Whether a piece of this tiled tensor is made of its tiles.
bool isWholeTiles(const TensorSpec& source, const Piece& piece, const Shape& result);

/// For `register_operation`: an operation that only moves data can move none.
inline constexpr OperationTraits kMovesData = {.takesEmptyTensors = true};

/// The most sources that one gather of this rank can have.
size_t mostSources(const std::vector<Tensor>& sources, size_t rank);

/// A value as an element of a tensor. Refuses one that an integer type cannot hold.
uint32_t fillBits(std::string_view argument, double value, DataFormat format);

/// Refuses extents whose product is more than a gather can count.
Shape checkedShape(std::string_view argument, const std::vector<double>& extents);

/// The format of a tensor's elements in rows: a block float's are exact in bfloat16.
constexpr DataFormat rowFormat(DataFormat format) {
  return isBlockFloat(format) ? DataFormat::BFloat16 : format;
}

/// For a step on the way to a result.
inline Output inDram() { return {.memory_config = MemoryConfig{}}; }

/// For a step on the way to `output`: L1 if that has ample room and will not hold the result, which
/// would then lie below a gap.
Output onTheWay(const Device& device, const TensorSpec& spec, const Output& output);

/// With its tensor allocated if it is to lie in L1, so that `onTheWay` can use the rest.
Output reserved(const DevicePtr& device, const TensorSpec& spec, Output output);

/// `output`, placed like `input` unless it says otherwise. Shards keep their kind and their grid,
/// and are cut anew for another shape.
Output placedLike(const Tensor& input, const Shape& shape, Layout layout, Output output);

} // namespace tw::ops
