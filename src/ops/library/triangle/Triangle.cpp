// ttnn.triu and ttnn.tril: a choice between each element and 0, by its row and column.

#include "ops/Operation.h"
#include "ops/kits/gather/Rearrange.h"

#include <numeric>

namespace tw::ops {
namespace {

/// Consecutive numbers, along the one axis of `shape` that is not 1.
Tensor counting(const Tensor& input, const Shape& shape, int32_t first) {
  Tensor numbers({shape, DataFormat::Int32}, input.device());
  std::vector<int32_t> values(numbers.spec().elements());
  std::iota(values.begin(), values.end(), first);
  numbers.write(std::as_bytes(std::span(values)));
  return numbers;
}

template <bool Upper>
Tensor triangle(const Tensor& input, int64_t diagonal, const Output& output) {
  requireRank("input_tensor", input, 2);
  const uint32_t rows = input.shape().end()[-2];
  const uint32_t columns = input.shape().back();
  const auto first = static_cast<int32_t>(std::clamp<int64_t>(diagonal, -int64_t{rows}, columns));
  const Tensor kept =
      call(Upper ? "ttnn.ge" : "ttnn.le",
           {counting(input, {1, columns}, 0), counting(input, {rows, 1}, first)},
           {.dtype = isInteger(input.dtype()) ? DataFormat::Int32 : DataFormat::BFloat16});
  return inLayoutOf(
      input, placedLike(input, input.shape(), input.layout(), output),
      [&](const Output& target) { return call("ttnn.where", {kept, tiled(input), 0}, target); });
}

void registerAll() {
  const std::vector<Parameter> parameters = {"input_tensor", {"diagonal", 0}};
  register_operation("ttnn.triu", "Zeros the elements below a diagonal of each matrix.",
                     {overload(triangle<true>, parameters)});
  register_operation("ttnn.tril", "Zeros the elements above a diagonal of each matrix.",
                     {overload(triangle<false>, parameters)});
}

const Registration kRegistration(registerAll);

} // namespace
} // namespace tw::ops
