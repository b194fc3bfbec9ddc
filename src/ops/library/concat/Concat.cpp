// ttnn.concat and ttnn.stack. Each input is one piece of a gather.

#include "ops/Operation.h"
#include "ops/kits/gather/Gather.h"

namespace tw::ops {
namespace {

/// Each tensor is seen with its entry of `views`.
Tensor join(const std::vector<Tensor>& tensors, const std::vector<Shape>& views, uint32_t axis,
            DataFormat format, const Output& output) {
  const size_t most = mostSources(tensors, views.front().size());
  if (tensors.size() > most) { // More than a kernel's arguments can describe: join them in groups.
    std::vector<Tensor> groups;
    std::vector<Shape> shapes;
    for (ptrdiff_t first = 0; first < std::ssize(tensors); first += static_cast<ptrdiff_t>(most)) {
      const ptrdiff_t end = std::min(first + static_cast<ptrdiff_t>(most), std::ssize(tensors));
      groups.push_back(join({tensors.begin() + first, tensors.begin() + end},
                            {views.begin() + first, views.begin() + end}, axis, rowFormat(format),
                            inDram()));
      shapes.push_back(groups.back().shape());
    }
    return join(groups, shapes, axis, format, output);
  }
  Arrangement arrangement = {.format = format};
  uint32_t begin = 0;
  for (const Shape& view : views) {
    arrangement.pieces.push_back(Piece::whole(view));
    arrangement.pieces.back().axes[axis].begin = begin;
    begin += view[axis];
  }
  arrangement.shape = arrangement.pieces.back().end();
  return gather(tensors, arrangement, output);
}

Tensor checkAndJoin(const char* argument, const std::vector<Tensor>& tensors, int64_t dim,
                    bool stacks, const Output& output) {
  if (tensors.empty())
    refuse(argument, "at least one tensor", "an empty list");
  const Tensor& first = tensors.front();
  requireRank(concat(argument, "[0]"), first, stacks ? 0 : 1);
  const uint32_t axis = normalizeDim("dim", dim, first.shape().size() + stacks);
  std::vector<Shape> views;
  double total = 0;
  for (const Tensor& tensor : tensors) {
    const std::string name = concat(argument, '[', views.size(), ']');
    Shape view = first.shape();
    if (!stacks && tensor.shape().size() == view.size())
      view[axis] = tensor.shape()[axis];
    if (tensor.shape() != view)
      refuse(name,
             concat("of the first tensor's shape ", shapeText(first.shape()),
                    stacks ? "" : concat(" except in dimension ", axis)),
             shapeText(tensor.shape()));
    requireDtype(name, tensor, {first.dtype()});
    requireLayout(name, tensor, first.layout());
    if (stacks)
      view.insert(view.begin() + axis, 1);
    total += view[axis];
    views.push_back(std::move(view));
  }
  std::vector<double> extents(views.front().begin(), views.front().end());
  extents[axis] = total;
  return join(tensors, views, axis, first.dtype(),
              placedLike(first, checkedShape(argument, extents), first.layout(), output));
}

Tensor concatenate(const std::vector<Tensor>& tensors, int64_t dim, int64_t groups,
                   const Output& output) {
  if (groups != 1)
    refuse("groups", "1", concat(groups), "Tilewright does not implement grouped concatenation");
  return checkAndJoin("tensors", tensors, dim, false, output);
}

Tensor stack(const std::vector<Tensor>& tensors, int64_t dim, const Output& output) {
  return checkAndJoin("input_tensors", tensors, dim, true, output);
}

void registerAll() {
  register_operation(
      "ttnn.concat", "Joins tensors of one type and layout along an axis.",
      {overload(concatenate, {"tensors", {"dim", 0}, kKeywordsOnly, {"groups", 1}})});
  register_operation("ttnn.stack", "Joins tensors of one shape along a new axis.",
                     {overload(stack, {"input_tensors", {"dim", 0}})});
}

const Registration kRegistration(registerAll);

} // namespace
} // namespace tw::ops
