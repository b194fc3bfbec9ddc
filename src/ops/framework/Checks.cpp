#include "ops/framework/Checks.h"

#include "ops/framework/Reflection.h"
#include "ops/framework/Session.h"

namespace tw::ops {

void refuse(std::string_view argument, std::string_view expected, std::string_view got,
            std::string hint) {
  throw Error(ErrorKind::Value, concat("'", argument, "' must be ", expected, ", not ", got),
              std::move(hint));
}

void lacks(std::string_view what, std::string hint) {
  throw Error(ErrorKind::Value, concat("Tilewright lacks ", what), std::move(hint));
}

void requireLayout(std::string_view argument, const Tensor& tensor, Layout layout) {
  const auto text = [](Layout each) {
    return concat(each == Layout::Tile ? "tiled (" : "row-major (", reflection::textOf(each), ")");
  };
  if (tensor.layout() == layout)
    return;
  const detail::ActiveCall* call = detail::activeCall();
  if (layout == Layout::Tile && call && call->session.wantsTiles)
    call->session.wantsTiles();
  refuse(argument, text(layout), text(tensor.layout()),
         concat("convert it with ttnn.to_layout(tensor, ttnn.", reflection::textOf(layout), ")"));
}

void requireDtype(std::string_view argument, const Tensor& tensor,
                  std::initializer_list<DataFormat> allowed) {
  if (std::ranges::find(allowed, tensor.dtype()) != allowed.end())
    return;
  std::string names;
  for (const DataFormat& format : allowed) {
    if (!names.empty())
      names += &format + 1 == allowed.end() ? " or " : ", ";
    names += info(format).name;
  }
  refuse(argument, "of dtype " + names, info(tensor.dtype()).name, "convert it with ttnn.typecast");
}

void requireFloat(std::string_view argument, const Tensor& tensor) {
  requireDtype(
      argument, tensor,
      {DataFormat::BFloat16, DataFormat::Float32, DataFormat::BFloat8, DataFormat::BFloat4});
}

void requireShape(std::string_view argument, const Tensor& tensor, const Shape& shape) {
  if (tensor.shape() != shape)
    refuse(argument, "of shape " + shapeText(shape), shapeText(tensor.shape()));
}

void requireRank(std::string_view argument, const Tensor& tensor, size_t least, size_t most) {
  const size_t rank = tensor.shape().size();
  if (least <= rank && rank <= most)
    return;
  std::string expected = concat("of rank ", least);
  if (most != least)
    expected += most == SIZE_MAX ? " or more" : concat(" to ", most);
  refuse(argument, expected, concat("of shape ", shapeText(tensor.shape())));
}

uint32_t normalizeDim(std::string_view argument, int64_t dim, size_t rank) {
  const auto count = static_cast<int64_t>(std::max<size_t>(rank, 1));
  if (dim < -count || dim >= count)
    refuse(argument, concat("from ", -count, " to ", count - 1, " for a tensor of rank ", rank),
           concat(dim));
  return dim < 0 ? dim + count : dim;
}

} // namespace tw::ops
