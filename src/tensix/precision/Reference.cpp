#include "tensix/precision/Reference.h"

#include "tensix/data/numerics/exact/ExactValues.h"
#include "tensix/observe/values/TensorPages.h"

#include <cmath>

namespace tw::tensix::precision {
namespace {

void blankPadding(const Buffer& tensor, uint32_t page, std::span<float> values) {
  const auto [rows, columns] = tensor.paddingOf(page);
  const TileShape tile = tensor.contents.tile;
  for (uint32_t i = 0; (rows != 0 || columns != 0) && i < values.size(); ++i)
    if (tile.rowOf(i) >= kTileSide - rows || tile.columnOf(i) >= kTileSide - columns)
      values[i] = NAN;
}

} // namespace

Reference::Reference(const Machine& machine, const Checkpoints& checkpoints) {
  const ExactValues& exact = *machine.exactValues();
  for (size_t index = 0; index < checkpoints.tensors().size(); ++index) {
    Buffer& tensor = *checkpoints.tensors()[index];
    const DataFormat format = tensor.contents.format;
    if (isInteger(format))
      continue;
    const size_t count = tensor.contents.tiled ? tensor.contents.tile.elements()
                                               : tensor.pageBytes() / info(format).elementBytes;
    Output output = {&tensor, machine.describeTensor(tensor), count};
    for (uint32_t page = 0; page < tensor.pages(); ++page) {
      const std::byte* bytes = tensor.page(page);
      if (!exact.knows(bytes, tensor.pageBytes()) && checkpoints.isAsBefore(index, bytes))
        continue;
      output.pages.push_back(page);
      output.values.resize(output.values.size() + count);
      exact.read(bytes, format, std::span(output.values).last(count));
      blankPadding(tensor, page, std::span(output.values).last(count));
    }
    if (!output.pages.empty())
      outputs.push_back(std::move(output));
  }
}

OutputError Reference::compare(const Output& output, const ExactValues* exact) const {
  const Buffer& tensor = *output.tensor;
  OutputError found = {.name = output.name};
  double differences = 0;
  double magnitudes = 0;
  double largest = 0;
  size_t worst = 0;
  std::vector<float> values(output.pageElements);
  for (size_t first = 0; const uint32_t page : output.pages) {
    if (exact)
      exact->read(tensor.page(page), tensor.contents.format, values);
    else
      decodeElements(tensor.page(page), tensor.contents.format, values);
    for (size_t i = 0; i < values.size(); ++i) {
      const double wanted = output.values[first + i];
      const double difference = std::abs(values[i] - wanted);
      if (!std::isfinite(difference)) {
        const auto element = static_cast<uint32_t>(i);
        found.nonFinite += std::isfinite(wanted) || (std::isfinite(values[i]) &&
                                                     !coordinatesIn(tensor, page, element).empty());
        continue;
      }
      differences += difference * difference;
      magnitudes += wanted * wanted;
      if (difference > largest) {
        largest = difference;
        worst = first + i;
        found.value = values[i];
      }
    }
    first += values.size();
  }
  if (largest == 0)
    return found;
  found.error = magnitudes == 0 ? 1 : std::sqrt(differences / magnitudes);
  found.exactValue = output.values[worst];
  found.worstElement =
      coordinatesIn(tensor, output.pages[worst / output.pageElements], worst % output.pageElements);
  return found;
}

std::vector<OutputError> Reference::compare(const ExactValues* exact) const {
  std::vector<OutputError> errors;
  errors.reserve(outputs.size());
  for (const Output& output : outputs)
    errors.push_back(compare(output, exact));
  return errors;
}

double errorOf(std::span<const OutputError> outputs) {
  return outputs.empty() ? 0 : std::ranges::max(outputs, {}, &OutputError::error).error;
}

} // namespace tw::tensix::precision
