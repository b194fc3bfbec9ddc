#include "ops/library/convolution/Weights.h"

#include "ops/kits/gather/Gather.h"

namespace tw::ops::convolution {
namespace {

std::vector<float> floatsOf(const Tensor& tensor) {
  std::vector<float> floats(tensor.spec().elements());
  if (tensor.dtype() != DataFormat::BFloat16) {
    tensor.read(std::as_writable_bytes(std::span(floats)));
    return floats;
  }
  std::vector<uint16_t> halves(floats.size());
  tensor.read(std::as_writable_bytes(std::span(halves)));
  std::ranges::transform(halves, floats.begin(), fromBFloat16);
  return floats;
}

/// Each chip gets what `arrange` makes of its own elements of `source`.
Tensor arranged(const Tensor& source, const Shape& shape, DataFormat format,
                const DevicePtr& device,
                const std::function<std::vector<float>(std::vector<float>)>& arrange) {
  if (isInteger(format))
    refuse("weights_dtype", "a type of floats", info(format).name);
  if (source.chips() != 1 && source.chips() != device->size())
    refuse("device", concat("a mesh of ", source.chips(), " devices, one for each shard"),
           concat("one of ", device->size()));
  Tensor tensor({shape, format}, device);
  for (uint32_t chip = 0; chip < source.chips(); ++chip) {
    const std::vector<float> floats = arrange(floatsOf(source.onChip(chip)));
    Tensor target = source.chips() == 1 ? tensor : tensor.onChip(chip);
    if (format == DataFormat::BFloat16)
      target.writeRounded(std::as_bytes(std::span(floats)));
    else
      target.write(std::as_bytes(std::span(floats)));
  }
  return tensor;
}

} // namespace

uint32_t Filter::tapWidth() const {
  return inputs < kTileSide ? std::bit_ceil(std::max(inputs, 8U))
                            : dividedUp(inputs, kTileSide) * kTileSide;
}

Tensor uploaded(const Tensor& tensor, const DevicePtr& device) {
  if (tensor.device())
    return tensor;
  Tensor copy(tensor.spec(), device);
  copy.copyFrom(tensor);
  return copy;
}

Tensor preparedWeights(const Tensor& weights, const Filter& filter,
                       std::optional<DataFormat> format, const DevicePtr& device) {
  requireFloat("weight_tensor", weights);
  const uint32_t groups = std::max(filter.groups, 1U);
  if (filter.inputs % groups != 0 || filter.outputs % groups != 0)
    refuse("groups",
           concat("a divisor of both ", filter.inputs, " and ", filter.outputs, " channels"),
           concat(groups));
  const auto [height, width] = filter.kernel;
  const Shape prepared = checkedShape(
      "weight_tensor", {1, 1, 1.0 * height * width * filter.tapWidth(), 1.0 * filter.outputs});
  if (weights.layout() == Layout::Tile && weights.shape() == prepared)
    return uploaded(weights, device);

  const uint32_t taps = height * width;
  const uint32_t inputs = filter.inputs / groups;
  const Shape wanted = {filter.outputs, inputs, height, width};
  const Shape& shape = weights.shape();
  const bool isLine = height == 1 && (shape == Shape{filter.outputs, inputs, width} ||
                                      shape == Shape{filter.outputs, inputs, width, 1});
  if (shape != wanted && !isLine)
    refuse("weight_tensor", concat("of shape ", shapeText(wanted), ", or prepared for these sizes"),
           shapeText(shape));

  const auto toMatrix = [&](const std::vector<float>& given) {
    std::vector<float> matrix(TensorSpec{prepared}.elements());
    const float* next = given.data();
    for (uint32_t output = 0; output < filter.outputs; ++output) {
      const uint32_t first = output / (filter.outputs / groups) * inputs;
      for (uint32_t input = first; input < first + inputs; ++input)
        for (size_t tap = 0; tap < taps; ++tap)
          matrix[(tap * filter.tapWidth() + input) * filter.outputs + output] = *next++;
    }
    return matrix;
  };
  return arranged(weights, prepared, format.value_or(weights.dtype()), device, toMatrix);
}

Tensor preparedBias(const Tensor& bias, uint32_t outputs, DataFormat format,
                    const DevicePtr& device) {
  requireFloat("bias_tensor", bias);
  const Shape prepared = {1, 1, 1, outputs};
  if (withRank(bias.shape(), prepared.size()) != prepared)
    refuse("bias_tensor", concat("of shape ", shapeText(prepared)), shapeText(bias.shape()));
  if (bias.device() && bias.layout() == Layout::Tile)
    return bias;
  return arranged(bias, prepared, format, device, std::identity());
}

} // namespace tw::ops::convolution
