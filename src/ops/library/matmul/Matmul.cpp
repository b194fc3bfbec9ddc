// ttnn.matmul, linear and experimental.minimal_matmul: checks a call, gives it ttnn's defaults, and
// brings it to the form of the device operation.

#include "ops/kits/formula/Code.h"
#include "ops/kits/formula/Expression.h"
#include "ops/kits/gather/Rearrange.h"
#include "ops/kits/gather/Retile.h"
#include "ops/kits/product/Product.h"
#include "ops/library/matmul/ProgramConfigs.h"
#include "support/TileRules.h"

namespace tw::ops {
namespace {

using namespace matmul;

/// As in PyTorch, a vector has no axis of its own in the result.
Shape resultShape(const Tensor& a, const Tensor& b, bool transposeA, bool transposeB) {
  for (const auto& [name, tensor] :
       {std::pair{"input_tensor_a", &a}, std::pair{"input_tensor_b", &b}}) {
    requireRank(name, *tensor, 1);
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

/// ttnn broadcasts only an operand that is one matrix.
void warnOfBatches(const Shape& a, const Shape& b) {
  if (matricesOf(b) == 1)
    return;
  if (a.size() != b.size())
    warnCard("operands with batches must have the same rank");
  else if (matricesOf(a) != 1 && batchOf(a) != batchOf(b))
    warnCard("operands with batches must have the same batch");
}

/// ttnn takes a grid or a program config as a wish for speed. On Wormhole it leaves out the fourth
/// phase, which would bring out a fault of that chip's FPU.
ComputeKernelConfig defaultCompute(const Tensor& a, const Tensor& b, DataFormat result,
                                   bool isTuned) {
  MathFidelity fidelity = MathFidelity::HiFi2;
  if (a.dtype() == DataFormat::Float32 && b.dtype() == DataFormat::Float32)
    fidelity = a.device()->chip().cancellationFault ? MathFidelity::HiFi3 : MathFidelity::HiFi4;
  else if (isTuned || (isBlockFloat(a.dtype()) && isBlockFloat(b.dtype())))
    fidelity = MathFidelity::LoFi;
  const bool isWide = result == DataFormat::Float32;
  return {.math_fidelity = fidelity, .fp32_dest_acc_en = isWide, .packer_l1_acc = !isWide};
}

struct Request {
  Tensor a;
  Tensor b;
  std::optional<Tensor> bias;
  bool transposeA = false;
  bool transposeB = false;
  std::optional<Activation> activation;
  ComputeKernelConfig compute;
  std::function<Choice(const Call&)> choose;
};

/// The formula that applies them in turn.
formula::Term chained(const std::vector<Activation>& activations) {
  formula::Term term = formula::x.term;
  for (const auto& [function, parameters] : activations) {
    if (!function.onFloats)
      refuse("activation", "a function of floats", "one of integers");
    term = function.onFloats->term.applied({term}, parameters);
  }
  return term;
}

/// What cannot be fused follows as an element-wise operation.
Tensor finish(const Tensor& product, const std::optional<Tensor>& bias,
              const std::vector<Activation>& activations, const Output& output) {
  std::vector<Expression::Named> terms = {{"product", product}};
  if (bias)
    terms.push_back({"bias", *bias});
  Expression expression(terms, false);
  formula::Term result = expression.value(0);
  if (bias)
    result = expression.apply({formula::x + formula::y}, {result, expression.value(1)});
  return expression.run(expression.activate(result, activations), output);
}

/// `output` has a type and a memory config.
Tensor multiply(const Request& request, Output output) {
  const Tensor& a = request.a;
  const Tensor& b = request.b;
  const std::optional<Tensor>& bias = request.bias;
  const bool transposeA = request.transposeA && a.shape().size() > 1;
  const bool transposeB = request.transposeB || b.shape().size() == 1;
  const Shape shape = resultShape(a, b, transposeA, transposeB);
  if (bias)
    requireFloat("bias", *bias);
  const std::optional<Shape> withBias = bias ? broadcast(shape, bias->shape()) : shape;
  if (!withBias)
    refuse("bias", concat("of a shape that broadcasts with ", shapeText(shape)),
           shapeText(bias->shape()));
  if (a.layout() != Layout::Tile || b.layout() != Layout::Tile)
    warnCard("the operands of a matmul must be tiled", "upload them with layout=ttnn.TILE_LAYOUT");

  const Shape left = withRank(a.shape(), 2);
  Matmul::operation_attributes_t attributes = {.transpose_b = transposeB,
                                               .compute_kernel_config = request.compute};
  Matmul::tensor_args_t tensors = {
      transposeA ? transpose(tiled(a), -1, -2, {rowFormat(a.dtype()), MemoryConfig{}})
                 : reshape(tiled(a), left),
      reshape(tiled(b), withRank(b.shape(), 2))};
  warnOfBatches(left, tensors.input_tensor_b.shape());
  const Shape matrices = Matmul::compute_output_specs(attributes, tensors).shape;
  const Shape tiles = tilesOf(matrices, a.tile());
  const Call call = {.a = tensors.input_tensor_a,
                     .b = tensors.input_tensor_b,
                     .matrices = matricesOf(tiles),
                     .extent = {tiles.end()[-2], tiles.back()},
                     .depth = tilesOf(tensors.input_tensor_a.shape()).back(),
                     .isBatched = matricesOf(tensors.input_tensor_b.shape()) > 1,
                     .memory = *output.memory_config,
                     .compute = request.compute};
  const Choice choice = request.choose(call);
  attributes.distribution = choice.distribution;
  // The distribution decides the shards, whichever were asked for.
  MemoryConfig& memory = *output.memory_config;
  if (memory.isSharded() && memory.space == tensix::MemorySpace::L1 && !output.output_tensor &&
      choice.distribution.scheme != product::Scheme::Automatic) {
    ShardSpec shards = shardsOf(choice.storage.value_or(choice.distribution), call.wholeExtent());
    shards.shape[0] = shards.shape[0] / kTileSide * a.tile().height;
    const MemoryConfig own = shardedL1(memory.layout, shards);
    if (canHold(own, {.shape = *withBias, .tile = a.tile()}))
      memory = own;
  }

  std::vector<Activation> activations;
  for (const std::optional<Activation>& each : {choice.activation, request.activation})
    if (each)
      activations.push_back(*each);
  const formula::Term term = chained(activations);
  const bool biasIsRow = bias && withRank(bias->shape(), 1).back() == matrices.back() &&
                         bias->spec().elements() == matrices.back();
  const auto run = [&](const Output& placed) {
    if (matrices != shape || (bias && !biasIsRow) || compile(term, 1).slots != 1)
      return finish(reshape(launch<Matmul>(attributes, tensors), shape), bias, activations, placed);
    attributes.activation = term;
    if (bias)
      tensors.bias = tiled(*bias);
    tensors.input_tensor_a = reshape(call.a, withRank(call.a.shape(), withBias->size()));
    return launch<Matmul>(attributes, tensors, placed);
  };
  if (choice.untilizes)
    return toLayout(run({output.dtype, output.memory_config}), Layout::RowMajor, output);
  return deliver(run(output), output);
}

/// The kernels take short tiles in A, the bias and the result. Any other size is changed first.
Tensor multiplyTiles(Request request, std::optional<TileShape> wanted, const Output& output) {
  const auto isShort = [](const Tensor& tensor) {
    return tensor.tile().width == kTileSide && suitsKernels(tensor.tile(), tensor.dtype());
  };
  const Shape& a = request.a.shape();
  const TileShape natural = productOf(request.a.tile(), request.b.tile(), request.transposeB);
  const TileShape tile =
      wanted.value_or(output.output_tensor ? output.output_tensor->tile() : natural);
  if (!isShort(request.a) || request.transposeA || a.size() < 2 || a.back() % kTileSide != 0 ||
      request.b.shape().size() < 2)
    request.a = retile(request.a, {});
  request.b = retile(request.b, {});
  if (request.bias && !isShort(*request.bias))
    request.bias = retile(*request.bias, {});
  if (request.a.tile() == tile)
    return multiply(request, output);
  return deliver(retile(multiply(request, {output.dtype, MemoryConfig{}}), tile, output), output);
}

Output placed(Output output, const Tensor& a, const MemoryConfig& byDefault) {
  output.dtype = output.dtype.value_or(a.dtype());
  output.memory_config = output.memory_config.value_or(byDefault);
  return output;
}

Tensor linear(const Tensor& a, const Tensor& b, const std::optional<Tensor>& bias, bool transposeA,
              bool transposeB, const std::optional<ProgramConfig>& config, const Value& named,
              const std::optional<ComputeKernelConfig>& compute, std::optional<GridSize> grid,
              const Value& outputTile, const Value& globalBuffer, const Output& wanted) {
  if (!globalBuffer.isNone())
    lacks("'global_cb'");
  if (a.layout() == Layout::Tile && b.layout() == Layout::Tile &&
      (a.tile().width != kTileSide || b.tile().height != kTileSide))
    warnCard("the tiles of a matmul must be 32 long along K");
  if (config && grid)
    refuse("core_grid", "None if there is a program_config", concat(grid->x, " x ", grid->y));
  const std::optional<Activation> activation = activationOf("activation", named);
  if (activation && (a.memoryConfig().isSharded() || b.memoryConfig().isSharded()))
    warnCard("with a sharded operand, the activation belongs in the program config",
             "pass it as fused_activation");
  const Output output = placed(wanted, a, {});
  return multiplyTiles({a, b, bias, transposeA, transposeB, activation,
                        compute.value_or(defaultCompute(a, b, *output.dtype, config || grid)),
                        [&](const Call& call) {
                          return config ? choiceOf(*config, call) : defaultChoice(call, grid);
                        }},
                       tileOf("output_tile", outputTile), output);
}

Tensor withoutBias(const Tensor& a, const Tensor& b, bool transposeA, bool transposeB,
                   const std::optional<ProgramConfig>& config, const Value& activation,
                   const std::optional<ComputeKernelConfig>& compute, std::optional<GridSize> grid,
                   const Value& outputTile, const Value& globalBuffer, const Output& output) {
  return linear(a, b, std::nullopt, transposeA, transposeB, config, activation, compute, grid,
                outputTile, globalBuffer, output);
}

Tensor minimal(const Tensor& a, const Tensor& b, const std::optional<Tensor>& bias,
               const std::optional<Activation>& activation,
               const std::optional<MinimalConfig>& config,
               const std::optional<ComputeKernelConfig>& given, const Output& output) {
  requireRank("input_tensor", a, 2);
  requireRank("weight_tensor", b, 2);
  if (matricesOf(b.shape()) != 1)
    refuse("weight_tensor", "one matrix", concat("of shape ", shapeText(b.shape())));
  ComputeKernelConfig compute = given.value_or(
      ComputeKernelConfig{.math_fidelity = MathFidelity::HiFi2, .fp32_dest_acc_en = true});
  compute.packer_l1_acc = true;
  constexpr uint32_t kUsualDepth = 8;
  const Choice automatic = {{.grid = a.device()->chip().workers, .sumDepth = kUsualDepth}};
  return multiply(
      {.a = a,
       .b = reshape(b, {b.shape().end() - 2, b.shape().end()}),
       .bias = bias,
       .activation = activation,
       .compute = compute,
       .choose = [&](const Call& call) { return config ? choiceOf(*config, call) : automatic; }},
      placed(output, a, a.memoryConfig().interleaved()));
}

void registerAll() {
  registerConfigs();
  std::vector<Parameter> parameters = {"input_tensor_a",
                                       "input_tensor_b",
                                       kKeywordsOnly,
                                       {"transpose_a", false},
                                       {"transpose_b", false}};
  for (const char* name : {"program_config", "activation", "compute_kernel_config", "core_grid",
                           "output_tile", "global_cb"})
    parameters.emplace_back(name, std::nullopt);
  const OperationTraits choosesShards = {.deliversItself = true, .takesSmallTiles = true};
  register_operation("ttnn.matmul",
                     "activation(a @ b). Batches broadcast. The result is in DRAM by default.",
                     {overload(withoutBias, parameters)}, choosesShards);
  parameters.insert(parameters.begin() + 3, {"bias", std::nullopt});
  register_operation("ttnn.linear", "activation(a @ b + bias); otherwise as `matmul`.",
                     {overload(linear, parameters)}, choosesShards);
  register_operation("ttnn.experimental.minimal_matmul",
                     "As `linear`, by one matrix, with blocks that need not divide the product.",
                     {overload(minimal, {"input_tensor",
                                         "weight_tensor",
                                         kKeywordsOnly,
                                         {"bias_tensor", std::nullopt},
                                         {"fused_activation", std::nullopt},
                                         {"config", std::nullopt},
                                         {"compute_kernel_config", std::nullopt}})},
                     {.deliversItself = true});
}

const Registration kRegistration(registerAll);

} // namespace
} // namespace tw::ops
