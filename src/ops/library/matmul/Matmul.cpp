// ttnn.matmul and ttnn.linear: checks a call, and brings it to the form of the device operation.

#include "ops/kits/formula/Code.h"
#include "ops/kits/formula/Expression.h"
#include "ops/kits/gather/Rearrange.h"
#include "ops/library/matmul/MatmulOperation.h"

namespace tw::ops {
namespace {

/// As in PyTorch, a vector has no axis of its own in the result.
Shape resultShape(const Tensor& a, const Tensor& b, bool transposeA, bool transposeB) {
  for (const auto& [name, tensor] :
       {std::pair{"input_tensor_a", &a}, std::pair{"input_tensor_b", &b}}) {
    requireRank(name, *tensor, 1);
    requireLayout(name, *tensor, Layout::Tile);
    requireFloat(name, *tensor);
  }
  const Shape left = withRank(a.shape(), 2);
  const Shape right = withRank(b.shape(), 2);
  const uint32_t depth = left.end()[transposeA ? -2 : -1];
  if (right.end()[transposeB ? -1 : -2] != depth)
    refuse("input_tensor_b",
           concat("of ", counted(depth, transposeB ? "column" : "row"), ", to multiply ",
                  shapeText(a.shape()), transposeA ? " transposed" : ""),
           concat("of shape ", shapeText(b.shape())));
  std::optional<Shape> shape = broadcast(batchOf(left), batchOf(right));
  if (!shape)
    refuse("input_tensor_b", concat("of a batch that broadcasts with ", shapeText(batchOf(left))),
           concat("of shape ", shapeText(b.shape())));
  if (a.shape().size() > 1)
    shape->push_back(left.end()[transposeA ? -1 : -2]);
  if (b.shape().size() > 1)
    shape->push_back(right.end()[transposeB ? -2 : -1]);
  return *shape;
}

Grid gridOf(const std::optional<std::vector<uint32_t>>& given, const Device& device) {
  if (given && given->size() != 2)
    refuse("core_grid", "a ttnn.CoreGrid", shapeText(*given));
  return given ? Grid{given->front(), given->back()} : device.chip().workers;
}

/// Wormhole's FPU scales a sum by 2^27 if its terms cancel to exactly minus one in the last of 24
/// bits. The fourth phase is what fills those bits, so Tenstorrent advises three there.
ComputeKernelConfig defaultConfig(const Device& device) {
  return {.math_fidelity =
              device.chip().cancellationFault ? MathFidelity::HiFi3 : MathFidelity::HiFi4};
}

Tensor linear(const Tensor& a, const Tensor& b, const std::optional<Tensor>& bias, bool transposeA,
              bool transposeB, const std::optional<Activation>& activation,
              const std::optional<ComputeKernelConfig>& config,
              const std::optional<std::vector<uint32_t>>& grid, const Output& output) {
  transposeA = transposeA && a.shape().size() > 1;
  transposeB = transposeB || b.shape().size() == 1;
  const Shape shape = resultShape(a, b, transposeA, transposeB);

  if (activation && !activation->function.onFloats)
    refuse("activation", "a function of floats", "one of integers");
  const formula::Term& product = formula::x.term;
  const formula::Term finish =
      activation
          ? activation->function.onFloats.value().term.applied({product}, activation->parameters)
          : product;
  if (bias) {
    requireFloat("bias", *bias);
    const size_t rank = std::max(shape.size(), bias->shape().size());
    if (broadcast(shape, bias->shape()) != withRank(shape, rank))
      refuse("bias", concat("of a shape that broadcasts to ", shapeText(shape)),
             shapeText(bias->shape()));
  }
  Output placed = output;
  placed.dtype = output.dtype.value_or(a.dtype());
  placed.memory_config = output.memory_config.value_or(MemoryConfig{});

  Matmul::operation_attributes_t attributes = {.transpose_b = transposeB,
                                               .compute_kernel_config =
                                                   config.value_or(defaultConfig(*a.device())),
                                               .core_grid = gridOf(grid, *a.device())};
  Matmul::tensor_args_t tensors = {
      transposeA ? transpose(a, -1, -2, {rowFormat(a.dtype()), MemoryConfig{}})
                 : reshape(a, withRank(a.shape(), 2)),
      reshape(b, withRank(b.shape(), 2))};
  const Shape matrices = Matmul::compute_output_specs(attributes, tensors).shape;
  const bool biasIsRow = bias && withRank(bias->shape(), 1).back() == matrices.back() &&
                         bias->spec().elements() == matrices.back();
  if (matrices == shape && (!bias || biasIsRow) && compile(finish, 1).slots == 1) {
    attributes.activation = finish;
    if (bias)
      tensors.bias = tiled(*bias);
    return launch<Matmul>(attributes, tensors, placed);
  }

  // What cannot be fused follows on the unrounded product.
  std::vector<Expression::Named> terms = {
      {"product", reshape(launch<Matmul>(attributes, tensors), shape)}};
  if (bias) {
    const auto rank = static_cast<ptrdiff_t>(std::min(shape.size(), bias->shape().size()));
    terms.push_back({"bias", reshape(*bias, {bias->shape().end() - rank, bias->shape().end()})});
  }
  Expression expression(terms, false);
  formula::Term result = expression.value(0);
  if (bias)
    result = expression.apply({formula::x + formula::y}, {result, expression.value(1)});
  if (activation)
    result = expression.apply(activation->function, {result}, activation->parameters);
  return expression.run(result, placed);
}

Tensor multiply(const Tensor& a, const Tensor& b, bool transposeA, bool transposeB,
                const std::optional<Activation>& activation,
                const std::optional<ComputeKernelConfig>& config,
                const std::optional<std::vector<uint32_t>>& grid, const Output& output) {
  return linear(a, b, std::nullopt, transposeA, transposeB, activation, config, grid, output);
}

void registerAll() {
  std::vector<Parameter> parameters = {"input_tensor_a",
                                       "input_tensor_b",
                                       kKeywordsOnly,
                                       {"transpose_a", false},
                                       {"transpose_b", false},
                                       {"activation", std::nullopt},
                                       {"compute_kernel_config", std::nullopt},
                                       {"core_grid", std::nullopt}};
  register_operation("ttnn.matmul",
                     "activation(a @ b), with sums in float32. Batches broadcast. The result is in "
                     "DRAM by default.",
                     {overload(multiply, parameters)});
  parameters.insert(parameters.begin() + 3, {"bias", std::nullopt});
  register_operation("ttnn.linear", "activation(a @ b + bias); otherwise as `matmul`.",
                     {overload(linear, parameters)});
}

const Registration kRegistration(registerAll);

} // namespace
} // namespace tw::ops
