// ttnn.reshape, and the operations that only add or drop axes of extent 1.

#include "ops/kits/gather/Rearrange.h"

#include "ops/Operation.h"

namespace tw::ops {
namespace {

using Ints = std::vector<int64_t>;

Shape resolve(const Tensor& input, const Ints& wanted) {
  const auto elements = static_cast<double>(input.spec().elements());
  const auto unknown = std::ranges::count(wanted, -1);
  if (unknown > 1 || std::ranges::any_of(wanted, [](int64_t n) { return n < -1; }))
    refuse("shape", "extents that are not negative, with at most one -1", shapeText(wanted));
  double known = 1;
  for (const int64_t extent : wanted)
    known *= static_cast<double>(std::abs(extent));
  if (unknown == 0 ? known != elements : std::fmod(elements, known) != 0)
    refuse("shape",
           concat("for ", counted(input.spec().elements(), "element"), ", as the tensor's ",
                  shapeText(input.shape()), " is"),
           shapeText(wanted));
  std::vector<double> extents(wanted.begin(), wanted.end());
  std::ranges::replace(extents, -1, elements / known);
  return checkedShape("shape", extents);
}

Tensor reshapeTo(const Tensor& input, const Ints& wanted, std::optional<double> padValue,
                 const Value&, const std::optional<Cores>&, bool, const Output& output) {
  const Shape shape = resolve(input, wanted);
  if (!padValue || input.layout() == Layout::RowMajor || input.shape() == shape)
    return reshape(input, shape, output);
  return gather(input, Piece::whole(shape), output,
                fillBits("pad_value", *padValue, input.dtype()));
}

/// The tensor with its padding is reshaped to `padded`, of which `logical` is then the corner.
Tensor reshapePadded(const Tensor& input, const Shape& logical, const Shape& padded,
                     std::optional<double> padValue, const Value& mode,
                     const std::optional<Cores>& cores, bool skips, const Output& output) {
  if (TensorSpec{logical}.elements() == input.spec().elements())
    return reshapeTo(input, {logical.begin(), logical.end()}, padValue, mode, cores, skips, output);
  const Shape own = input.spec().paddedShape();
  if (TensorSpec{padded}.elements() != TensorSpec{own}.elements())
    refuse("padded_shape", "for as many elements as the padded shape " + shapeText(own),
           shapeText(padded));
  if (!std::ranges::equal(logical, padded, std::less_equal()))
    refuse("logical_shape", "within " + shapeText(padded), shapeText(logical));
  const Tensor whole = reshape(input.reinterpretedAs(own).value(), padded);
  if (TensorSpec{logical, input.dtype(), input.layout()}.paddedShape() == withRank(padded, 2))
    if (const std::optional<Tensor> corner = whole.reinterpretedAs(logical))
      return *corner;
  Piece piece = Piece::whole(padded);
  for (AxisMap& map : piece.axes)
    map.length = map.period = logical[map.from];
  return gatherOrAlias(whole, piece, output);
}

Tensor reshapeTo4D(const Tensor& input, int64_t w, int64_t z, int64_t y, int64_t x,
                   const Output& output) {
  return reshape(input, resolve(input, {w, z, y, x}), output);
}

/// Tiles keep their order, and so their elements do not. Rows of another length are copied.
Tensor reinterpret(const Tensor& input, const Ints& wanted, const Output& output) {
  const Shape shape = resolve(input, wanted);
  if (input.layout() == Layout::RowMajor)
    return reshape(input, shape, output);
  const std::optional<Tensor> result = input.reinterpretedAs(shape);
  if (!result)
    refuse("shape",
           concat("one for the tiles and shards of a tensor of ", shapeText(input.shape())),
           shapeText(wanted), "ttnn.reshape moves the elements where it must");
  return *result;
}

Tensor reinterpretAs4D(const Tensor& input, int64_t n, int64_t c, int64_t h, int64_t w,
                       const Output& output) {
  return reinterpret(input, {n, c, h, w}, output);
}

Tensor view(const Tensor& input, const Ints& wanted, const Output&) {
  const std::optional<Tensor> result = input.viewAs(resolve(input, wanted));
  if (!result)
    refuse("shape",
           concat("one that leaves the pages of a tensor of ", shapeText(input.shape()),
                  " as they are"),
           shapeText(wanted), "ttnn.reshape moves the elements where it must");
  return *result;
}

Tensor squeeze(const Tensor& input, const std::optional<std::variant<int64_t, Ints>>& dim,
               const Output& output) {
  const size_t rank = input.shape().size();
  std::vector<bool> chosen(std::max<size_t>(rank, 1), !dim);
  if (dim)
    for (const int64_t each : dim->index() == 0 ? Ints{std::get<0>(*dim)} : std::get<1>(*dim))
      chosen[normalizeDim("dim", each, chosen.size())] = true;
  Shape shape;
  for (size_t axis = 0; axis < rank; ++axis)
    if (!chosen[axis] || input.shape()[axis] != 1)
      shape.push_back(input.shape()[axis]);
  return reshape(input, shape, output);
}

Tensor unsqueeze(const Tensor& input, int64_t dim, const Output& output) {
  Shape shape = input.shape();
  shape.insert(shape.begin() + normalizeDim("dim", dim, shape.size() + 1), 1);
  return reshape(input, shape, output);
}

Tensor unsqueezeTo4D(const Tensor& input, const Output& output) {
  requireRank("tensor", input, 0, 4);
  return reshape(input, withRank(input.shape(), 4), output);
}

void registerAll() {
  const auto withKeywords = [](std::vector<Parameter> parameters) {
    parameters.insert(parameters.end(), {kKeywordsOnly,
                                         {"pad_value", std::nullopt},
                                         {"reshape_tile_mode", std::nullopt},
                                         {"sub_core_grids", std::nullopt},
                                         {"skip_padding_fill", false}});
    return parameters;
  };
  register_operation(
      "ttnn.reshape",
      "The same elements under another shape, in which one extent may be -1. The result shares the "
      "input's memory if no element has to move.",
      {overload(reshapeTo, withKeywords({"input_tensor", "shape"})),
       overload(reshapePadded, withKeywords({"input_tensor", "logical_shape", "padded_shape"}))},
      kMovesData);
  register_operation("ttnn.reshape_on_device", "`reshape` to four extents.",
                     {overload(reshapeTo4D, {"input_tensor", "W", "Z", "Y", "X"})}, kMovesData);
  register_operation("ttnn.view", "A reshape that shares the input's memory, or else is refused.",
                     {overload(view, {"input_tensor", "shape"})}, kMovesData);
  register_operation("ttnn.experimental.view",
                     "The same tiles, in their order, under another shape. Of rows, a `reshape`.",
                     {overload(reinterpret, {"input_tensor", "shape"}),
                      overload(reinterpretAs4D, {"input_tensor", "N", "C", "H", "W"})},
                     kMovesData);
  register_operation("ttnn.squeeze", "Drops the axes of extent 1, or those of them in `dim`.",
                     {overload(squeeze, {"input_tensor", {"dim", std::nullopt}})}, kMovesData);
  register_operation("ttnn.unsqueeze", "Adds an axis of extent 1 at `dim`.",
                     {overload(unsqueeze, {"input_tensor", "dim"})}, kMovesData);
  register_operation("ttnn.unsqueeze_to_4D", "Adds leading axes of extent 1 until there are four.",
                     {overload(unsqueezeTo4D, {"tensor"})}, kMovesData);
}

const Registration kRegistration(registerAll);

} // namespace

} // namespace tw::ops
