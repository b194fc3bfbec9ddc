// ttnn.reshape, and the operations that only add or drop axes of extent 1.

#include "ops/kits/gather/Rearrange.h"

#include "ops/Operation.h"

namespace tw::ops {
namespace {

using Ints = std::vector<int64_t>;

Shape resolve(const Tensor& input, const Ints& wanted) {
  const auto elements = static_cast<double>(input.spec().elements());
  const auto unknown = std::ranges::count(wanted, -1);
  if (unknown > 1 || std::ranges::any_of(wanted, [](int64_t n) { return n == 0 || n < -1; }))
    refuse("shape", "positive extents with at most one -1", shapeText(wanted));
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
                 const Output& output) {
  const Shape shape = resolve(input, wanted);
  if (!padValue || input.layout() == Layout::RowMajor)
    return reshape(input, shape, output);
  return gather(input, Piece::whole(shape), output,
                fillBits("pad_value", *padValue, input.dtype()));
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
  register_operation(
      "ttnn.reshape",
      "The same elements under another shape, in which one extent may be -1. The result shares the "
      "input's memory if no element has to move.",
      {overload(reshapeTo, {"input_tensor", "shape", kKeywordsOnly, {"pad_value", std::nullopt}})});
  register_operation("ttnn.view", "A reshape that shares the input's memory, or else is refused.",
                     {overload(view, {"input_tensor", "shape"})});
  register_operation("ttnn.squeeze", "Drops the axes of extent 1, or those of them in `dim`.",
                     {overload(squeeze, {"input_tensor", {"dim", std::nullopt}})});
  register_operation("ttnn.unsqueeze", "Adds an axis of extent 1 at `dim`.",
                     {overload(unsqueeze, {"input_tensor", "dim"})});
  register_operation("ttnn.unsqueeze_to_4D", "Adds leading axes of extent 1 until there are four.",
                     {overload(unsqueezeTo4D, {"tensor"})});
}

const Registration kRegistration(registerAll);

} // namespace

} // namespace tw::ops
