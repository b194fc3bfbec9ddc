// ttnn.concat and ttnn.stack. Each input is one piece of a gather.

#include "ops/Operation.h"
#include "ops/kits/gather/Rearrange.h"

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

/// The shape of each tensor, with the new axis if they are stacked.
std::vector<Shape> checkedViews(const char* argument, const std::vector<Tensor>& tensors,
                                uint32_t axis, bool stacks) {
  const Tensor& first = tensors.front();
  std::vector<Shape> views;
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
    if (stacks)
      view.insert(view.begin() + axis, 1);
    views.push_back(std::move(view));
  }
  return views;
}

/// With groups, each tensor is cut into so many parts along the axis, and their parts take turns.
Tensor checkAndJoin(const char* argument, const std::vector<Tensor>& tensors, int64_t dim,
                    bool stacks, uint32_t groups, Output output) {
  if (tensors.empty())
    refuse(argument, "at least one tensor", "an empty list");
  const Tensor& first = tensors.front();
  requireRank(concat(argument, "[0]"), first, stacks ? 0 : 1);
  const uint32_t axis = normalizeDim("dim", dim, first.shape().size() + stacks);
  const std::vector<Shape> all = checkedViews(argument, tensors, axis, stacks);
  std::vector<double> extents(all.front().begin(), all.front().end());
  extents[axis] = 0;
  for (const Shape& view : all) {
    if (groups == 0 || view[axis] % groups != 0)
      refuse("groups", concat("a divisor of ", view[axis]), concat(groups));
    extents[axis] += view[axis];
  }
  const Shape shape = checkedShape(argument, extents);
  if (!output.memory_config)
    output.memory_config = MemoryConfig{};
  if (tensors.size() == 1 || TensorSpec{shape}.elements() == 0)
    return reshape(first, shape, output);

  std::vector<Tensor> sources;
  std::vector<Shape> views;
  for (size_t i = 0; i < tensors.size(); ++i) {
    if (all[i][axis] == 0)
      continue;
    sources.push_back(toLayout(tensors[i], first.layout(), inDram()));
    Shape& view = views.emplace_back(all[i]);
    if (groups != 1) {
      view[axis] /= groups;
      view.insert(view.begin() + axis, groups);
    }
  }
  if (groups == 1)
    return join(sources, views, axis, first.dtype(), output);
  return reshape(join(sources, views, axis + 1, first.dtype(), inDram()), shape, output);
}

Tensor concatenate(const std::vector<Tensor>& tensors, int64_t dim, uint32_t groups,
                   const std::optional<Cores>&, const Output& output) {
  warnIfLacksShardSpec(output);
  return checkAndJoin("tensors", tensors, dim, false, groups, output);
}

Tensor stack(const std::vector<Tensor>& tensors, int64_t dim, const Output& output) {
  return checkAndJoin("input_tensors", tensors, dim, true, 1, output);
}

void registerAll() {
  register_operation("ttnn.concat",
                     "Joins tensors of one type along an axis, in the layout of the first and by "
                     "default in DRAM.",
                     {overload(concatenate, {"tensors",
                                             {"dim", 0},
                                             "memory_config",
                                             kKeywordsOnly,
                                             {"groups", 1},
                                             {"sub_core_grids", std::nullopt}})},
                     kMovesData);
  register_operation("ttnn.stack", "Joins tensors of one shape along a new axis, in DRAM.",
                     {overload(stack, {"input_tensors", {"dim", 0}})}, kMovesData);
}

const Registration kRegistration(registerAll);

} // namespace
} // namespace tw::ops
