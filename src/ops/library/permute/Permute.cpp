// ttnn.permute and ttnn.transpose.

#include "ops/kits/gather/Rearrange.h"

#include "ops/Operation.h"

namespace tw::ops {
namespace {

Tensor permuteDims(const Tensor& input, const std::vector<int64_t>& dims, double padValue,
                   const Output& output) {
  const size_t rank = input.shape().size();
  std::vector<uint32_t> order;
  order.reserve(dims.size());
  for (const int64_t dim : dims)
    order.push_back(dim < 0 ? dim + rank : dim);
  const auto inRange = [&](int64_t dim) {
    return -std::ssize(input.shape()) <= dim && std::cmp_less(dim, rank);
  };
  if (!std::ranges::all_of(dims, inRange) ||
      !std::ranges::is_permutation(order, std::views::iota(0U, static_cast<uint32_t>(rank))))
    refuse("dims", concat("each of the tensor's ", counted(rank, "dimension"), " once"),
           shapeText(dims));
  if (std::ranges::is_sorted(order) && padValue == 0)
    return input;
  return permute(input, order, output, fillBits("pad_value", padValue, input.dtype()));
}

Tensor transposeDims(const Tensor& input, int64_t dim1, int64_t dim2, double padValue,
                     const Output& output) {
  return transpose(input, dim1, dim2, output, fillBits("pad_value", padValue, input.dtype()));
}

/// The result's width shards are the input's height shards, transposed.
Tensor toChannelsFirst(const Tensor& input, const Output& output) {
  requireRank("input", input, 4, 4);
  return toLayout(transpose(input, -2, -1), Layout::RowMajor, output);
}

void registerAll() {
  register_operation("ttnn.experimental.convert_to_chw",
                     "From (1, batch, pixels, channels) to (1, batch, channels, pixels), in rows.",
                     {overload(toChannelsFirst, {"input"})});
  register_operation("ttnn.permute", "Axis i of the result is axis `dims[i]` of the input.",
                     {overload(permuteDims, {"input_tensor", "dims", {"pad_value", 0.0}})},
                     kMovesData);
  register_operation(
      "ttnn.transpose", "Exchanges two axes.",
      {overload(transposeDims, {"input_tensor", "dim1", "dim2", {"pad_value", 0.0}})}, kMovesData);
}

const Registration kRegistration(registerAll);

} // namespace

} // namespace tw::ops
