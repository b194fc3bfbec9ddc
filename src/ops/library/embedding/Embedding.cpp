// ttnn.embedding: a gather whose rows are named by a tensor.

#include "ops/Operation.h"
#include "ops/kits/gather/Rearrange.h"

#include <cmath>
#include <cstring>

namespace tw::ops {
namespace {

double valueOf(uint32_t bits, DataFormat format) {
  if (format == DataFormat::Int32)
    return static_cast<int32_t>(bits);
  if (isInteger(format))
    return bits;
  return format == DataFormat::BFloat16 ? fromBFloat16(bits) : std::bit_cast<float>(bits);
}

/// The chip would read some other tensor's memory, and say nothing.
void checkIndices(const Tensor& indices, uint32_t rows) {
  const size_t size = info(indices.dtype()).elementBytes;
  std::vector<std::byte> bytes(indices.spec().elements() * size);
  indices.read(bytes);
  for (size_t i = 0; i < bytes.size() / size; ++i) {
    uint32_t bits = 0;
    std::memcpy(&bits, &bytes[i * size], size);
    const double index = valueOf(bits, indices.dtype());
    if (index >= 0 && index < rows && index == std::trunc(index))
      continue;
    Shape position = indices.shape();
    for (size_t axis = position.size(), rest = i; axis-- > 0; rest /= indices.shape()[axis])
      position[axis] = rest % position[axis];
    const Value shown = isInteger(indices.dtype()) ? Value(static_cast<int64_t>(index)) : index;
    const std::optional<uint32_t> chip = indices.buffer()->device()->number;
    refuse("input_tensor", concat("rows of 'weight', from 0 to ", rows - 1),
           concat(shown.text(), " at [", joined(position, ", "), ']',
                  chip ? concat(" on chip ", *chip) : ""));
  }
}

/// As in PyTorch, `padding_idx` does not change the result. It and `embeddings_type` let ttnn keep
/// some rows in L1.
Tensor embedding(const Tensor& indices, const Tensor& weight, std::optional<int64_t> paddingIndex,
                 std::optional<Layout> layout, const std::string& type, const Output& output) {
  requireRank("weight", weight, 2);
  const Shape table(weight.shape().end() - 2, weight.shape().end());
  if (weight.spec().elements() != TensorSpec{table}.elements())
    refuse("weight", "a matrix, with any leading extents 1", shapeText(weight.shape()));
  requireDtype("input_tensor", indices,
               {DataFormat::UInt32, DataFormat::Int32, DataFormat::UInt16, DataFormat::UInt8,
                DataFormat::BFloat16, DataFormat::Float32});
  if (paddingIndex && (*paddingIndex < -int64_t{table[0]} || *paddingIndex >= table[0]))
    refuse("padding_idx", concat("one of the ", table[0], " rows of 'weight'"),
           concat(*paddingIndex));
  if (type != "GENERIC" && type != "PADDED" && type != "BINARY")
    refuse("embeddings_type", "a ttnn.EmbeddingsType", Value(type).description());
  if (indices.dtype() != DataFormat::UInt32 && indices.dtype() != DataFormat::BFloat16)
    warnCard("the indices must be of uint32 or bfloat16");
  else if (weight.dtype() != DataFormat::BFloat16)
    warnCard("the weights must be of bfloat16");
  warnIfLacksShardSpec(output);
  for (uint32_t chip = 0; chip < indices.chips(); ++chip)
    if (indices.unwritten(chip).count() == 0)
      checkIndices(indices.onChip(chip), table[0]);

  const auto isOne = [](uint32_t extent) { return extent == 1; };
  Shape rows = indices.shape();
  if (rows.size() > 2 && std::all_of(rows.begin() + 1, rows.end() - 1, isOne))
    rows = {rows.front(), rows.back()}; // ttnn knows only (batch, sentence).
  std::vector<double> extents(rows.begin(), rows.end());
  extents.push_back(table[1]);
  const Shape shape = checkedShape("input_tensor", extents);
  // Every row of the result starts from the table's first, and its index moves it on.
  Shape firstRow(shape.size(), 1);
  firstRow.back() = table[1];
  Piece piece = Piece::whole(firstRow);
  for (AxisMap& map : piece.axes)
    map.length = shape[map.from];

  const Layout wanted =
      layout.value_or(output.output_tensor ? output.output_tensor->layout() : weight.layout());
  Output placed = output;
  placed.memory_config = output.memory_config.value_or(indices.memoryConfig().interleaved());
  return gather(
      {weight},
      {shape, {piece}, wanted, weight.dtype(), 0, toLayout(indices, Layout::RowMajor, inDram())},
      placed);
}

void registerAll() {
  register_operation("ttnn.embedding",
                     "The rows of `weight` that the indices name, by default in its layout. An "
                     "index outside it is refused.",
                     {overload(embedding, {"input_tensor",
                                           "weight",
                                           kKeywordsOnly,
                                           {"padding_idx", std::nullopt},
                                           {"layout", std::nullopt},
                                           {"embeddings_type", "GENERIC"}})},
                     kMovesData);
}

const Registration kRegistration(registerAll);

} // namespace
} // namespace tw::ops
