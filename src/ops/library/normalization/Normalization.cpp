// ttnn.softmax, scale_mask_softmax, layer_norm and rms_norm. See kernels/compute.cpp.

#include "ops/Operation.h"
#include "ops/kits/gather/Rearrange.h"
#include "ops/kits/walk/Walk.h"
#include "ops/library/normalization/kernels/arguments.h"

namespace tw::ops {
namespace {

using namespace normalization;
using Config = std::optional<ComputeKernelConfig>;

struct Normalize {
  struct operation_attributes_t {
    Normalization kind;
    int32_t dim = -1; ///< From the end.
    float scale = 1;
    float epsilon = 0;
  };
  struct tensor_args_t {
    Tensor input_tensor;
    std::optional<Tensor> addend;
    std::optional<Tensor> weight;
    std::optional<Tensor> bias;
  };
  using spec_return_value_t = TensorSpec;
  using tensor_return_value_t = Tensor;
  using A = const operation_attributes_t&;
  using T = const tensor_args_t&;

  static uint32_t lengthOf(A attributes, T tensors) {
    return tilesOf(tensors.input_tensor.shape()).end()[attributes.dim];
  }

  /// The reader runs a batch ahead, and compute frees whole lines.
  static uint32_t residentTiles(uint32_t length) {
    return std::max(2U, dividedUp(2 * walk::kBatch, length)) * length;
  }

  template <bool Resident>
  static Program programOf(A attributes, T tensors, const Tensor& output) {
    const Shape shape = withRank(output.shape(), 2);
    const uint32_t length = lengthOf(attributes, tensors);
    const uint32_t elements = shape.end()[attributes.dim];
    const bool acrossTile = attributes.dim >= -2;
    const bool padded = acrossTile && elements % kTileSide != 0;
    const uint32_t statistics = attributes.kind == Normalization::RootMeanSquare ? 1 : 2;
    const WorkSplit split = split_work_to_cores(*output.device(), output.spec().pages() / length);

    Walk walk = {.grid = split.grid,
                 .reading = {tilesOf(shape),
                             {static_cast<uint32_t>(std::ssize(shape) + attributes.dim)},
                             runsOf(split, length)},
                 .lineLength = length,
                 .folds = acrossTile ? statistics : 0};
    if (padded)
      walk.guides = shape;
    const auto add = [&](const char* name, const std::optional<Tensor>& tensor, bool everyPass) {
      const auto buffer = static_cast<uint32_t>(tensor ? walk.operands.size() : 0);
      const uint32_t lastPass = Resident ? 2 : 1 << statistics;
      if (tensor && !everyPass)
        walk.operands.push_back({name, *tensor, lastPass});
      else if (tensor && Resident)
        walk.operands.push_back({name, *tensor, 1, residentTiles(length)});
      else if (tensor)
        walk.operands.push_back({name, *tensor, 2 * lastPass - 1});
      if (tensor)
        walk.operands.back().spreadsRow =
            !everyPass || std::string_view(spreadOf(tensor->shape(), shape)) == "ROW";
      return buffer;
    };
    add("input", tensors.input_tensor, true);

    Kernel compute = loadKernel(KernelRole::Compute, "normalization/compute.cpp");
    compute.compileTimeArgs = {
        static_cast<uint32_t>(attributes.kind), Resident, add("addend", tensors.addend, true),
        add("weight", tensors.weight, false), add("bias", tensors.bias, false)};
    compute.defines = {
        {"STATISTIC_SPREAD", attributes.dim == -1 ? "COL" : (acrossTile ? "ROW" : "NONE")},
        {"ADDEND_SPREAD", tensors.addend ? spreadOf(tensors.addend->shape(), shape) : "NONE"}};
    compute.runtimeArgs = split.ranges();
    compute.commonRuntimeArgs = {length, padded, std::bit_cast<uint32_t>(attributes.scale),
                                 std::bit_cast<uint32_t>(static_cast<float>(elements)),
                                 std::bit_cast<uint32_t>(attributes.epsilon)};
    Program program = walk.program(std::move(compute), output);
    addFoldBuffers(program, DataFormat::Float32);
    program.buffers.push_back(
        exactBuffer(walk::kSpare + kCentreOffset, "centre", DataFormat::Float32, 1));
    program.buffers.push_back(
        exactBuffer(walk::kSpare + kScaleOffset, "scale", DataFormat::Float32, 1));
    return program;
  }

  /// Each line is read once, and stays in L1.
  struct Resident {
    static Program create(A attributes, T tensors, Tensor& output) {
      return programOf<true>(attributes, tensors, output);
    }
  };
  /// Each line is read once for each pass, so it may have any length.
  struct Streaming {
    static Program create(A attributes, T tensors, Tensor& output) {
      return programOf<false>(attributes, tensors, output);
    }
  };
  using program_factory_t = std::variant<Resident, Streaming>;

  static program_factory_t select_program_factory(A attributes, T tensors) {
    constexpr uint64_t kOtherBuffers = 180 << 10;
    const uint64_t bytes = residentTiles(lengthOf(attributes, tensors)) *
                           (tensors.input_tensor.spec().pageBytes() +
                            (tensors.addend ? tensors.addend->spec().pageBytes() : 0));
    if (bytes + kOtherBuffers <= freeL1Bytes(*tensors.input_tensor.device()))
      return Resident{};
    return Streaming{};
  }

  static void validate_on_program_cache_miss(A, T tensors) {
    requireLayout("input_tensor", tensors.input_tensor, Layout::Tile);
    requireFloat("input_tensor", tensors.input_tensor);
  }

  static TensorSpec compute_output_specs(A, T tensors) {
    return {tensors.input_tensor.shape(), DataFormat::Float32};
  }

  static bool supports_output_dtype(A attributes, T tensors, DataFormat format) {
    return attributes.dim == -1 || !paddingSpoils(tensors.input_tensor.shape(), format);
  }

  static bool supports_in_place(A, T tensors) {
    return std::ranges::none_of(std::array{tensors.weight, tensors.bias}, [&](const auto& each) {
      return each && each->spec() == tensors.input_tensor.spec();
    });
  }

  static OpPerformanceModel create_op_performance_model(A attributes, T, Tensor& output) {
    uint64_t cycles = cyclesOf({"square", "add", "mul"});
    if (attributes.kind == Normalization::Softmax)
      cycles = cyclesOf({"max", "sub", "exp", "add", "mul"});
    else if (attributes.kind == Normalization::Layer)
      cycles += cyclesOf({"add", "sub"});
    return {sharedOut(output, static_cast<double>(output.spec().pages() * cycles))};
  }
};

Tensor normalize(const Normalize::operation_attributes_t& attributes,
                 Normalize::tensor_args_t tensors, const Output& output) {
  const Tensor input = tensors.input_tensor;
  requireFloat("input_tensor", input);
  return inLayoutOf(input, output, [&](Output target) {
    target.dtype = target.dtype.value_or(input.dtype());
    tensors.input_tensor = tiled(input);
    if (tensors.addend)
      tensors.addend = tiled(*tensors.addend);
    return launch<Normalize>(attributes, tensors, target);
  });
}

Tensor softmax(const Tensor& input, int64_t dim, const Config&, bool, const Output& output) {
  const auto rank = static_cast<int32_t>(std::max<size_t>(input.shape().size(), 1));
  const auto axis = static_cast<int32_t>(normalizeDim("dim", dim, rank));
  return normalize({Normalization::Softmax, axis - rank}, {input}, output);
}

Tensor scaleMaskSoftmax(const Tensor& input, std::optional<float> scale,
                        const std::optional<Tensor>& mask, bool, const Config&, bool,
                        const Output& output) {
  if (mask) {
    requireFloat("mask", *mask);
    if (broadcast(input.shape(), mask->shape()) != input.shape())
      refuse("mask", concat("of a shape that broadcasts to ", shapeText(input.shape())),
             shapeText(mask->shape()));
  }
  return normalize({Normalization::Softmax, -1, scale.value_or(1)}, {input, mask}, output);
}

/// ttnn also takes a weight that is cut into rows of 32.
std::optional<Tensor> asRow(const char* name, const std::optional<Tensor>& given, uint32_t width) {
  if (!given)
    return std::nullopt;
  requireFloat(name, *given);
  if (given->spec().elements() != width)
    refuse(name, concat("of ", counted(width, "element"), ", as the input's last axis is"),
           concat("of shape ", shapeText(given->shape())));
  return tiled(reshape(*given, {width}));
}

template <Normalization Kind>
Tensor norm(const Tensor& input, float epsilon, const std::optional<Tensor>& weight,
            const std::optional<Tensor>& bias, const std::optional<Tensor>& residual, const Config&,
            const Output& output) {
  requireRank("input_tensor", input, 1);
  if (residual) {
    requireFloat("residual_input_tensor", *residual);
    requireShape("residual_input_tensor", *residual, input.shape());
  }
  const uint32_t width = input.shape().back();
  return normalize({.kind = Kind, .epsilon = epsilon},
                   {input, residual, asRow("weight", weight, width), asRow("bias", bias, width)},
                   output);
}

void registerAll() {
  const Parameter config = {"compute_kernel_config", std::nullopt};
  const Parameter stable = {"numeric_stable", true};
  register_operation(
      "ttnn.softmax", "exp(x) over its sum along `dim`. It is always the stable form.",
      {overload(softmax, {"input_tensor", {"dim", -1}, kKeywordsOnly, config, stable})});
  register_operation("ttnn.scale_mask_softmax",
                     "The softmax of x * scale + mask along the last axis.",
                     {overload(scaleMaskSoftmax, {"input_tensor",
                                                  {"scale", std::nullopt},
                                                  {"mask", std::nullopt},
                                                  kKeywordsOnly,
                                                  {"is_causal_mask", false},
                                                  config,
                                                  stable})});
  const std::vector<Parameter> parameters = {"input_tensor",
                                             kKeywordsOnly,
                                             {"epsilon", 1e-12},
                                             {"weight", std::nullopt},
                                             {"bias", std::nullopt},
                                             {"residual_input_tensor", std::nullopt},
                                             config};
  register_operation("ttnn.layer_norm",
                     "(x - mean) / sqrt(variance + epsilon) * weight + bias along the last axis, "
                     "where x is the input plus the residual.",
                     {overload(norm<Normalization::Layer>, parameters)});
  register_operation("ttnn.rms_norm",
                     "x / sqrt(mean(x * x) + epsilon) * weight + bias along the last axis, where x "
                     "is the input plus the residual.",
                     {overload(norm<Normalization::RootMeanSquare>, parameters)});
}

const Registration kRegistration(registerAll);

} // namespace
} // namespace tw::ops
