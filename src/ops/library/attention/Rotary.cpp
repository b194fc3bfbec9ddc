// Rotary position embeddings: x * cos + turned(x) * sin. The forms differ in how they pair
// elements, and in which rows of the tables serve which rows of x. See kernels/rotary.h.

#include "ops/library/attention/kernels/rotary.h"
#include "ops/kits/gather/Rearrange.h"
#include "ops/library/attention/Shared.h"

namespace tw::ops {
namespace {

using namespace attention;
using namespace rotary;
using KernelConfig = std::optional<ComputeKernelConfig>;

/// Its arguments have been checked.
struct RotaryEmbedding {
  struct operation_attributes_t {
    Plan plan; ///< It is no part of the key, so one program serves all tokens.
    ComputeKernelConfig compute_kernel_config;
  };
  struct tensor_args_t {
    Tensor input_tensor;
    Tensor cos_cache;
    Tensor sin_cache;
    OptionalTensor trans_mat;
  };
  using spec_return_value_t = TensorSpec;
  using tensor_return_value_t = Tensor;
  using A = const operation_attributes_t&;
  using T = const tensor_args_t&;

  struct MultiCore {
    static Program create(A attributes, T tensors, Tensor& output) {
      const Tensor& input = tensors.input_tensor;
      const uint32_t width = attributes.plan.width;
      const uint64_t units = input.pages() / width;
      const Turn turn =
          tensors.trans_mat ? Turn::Matrix : (width == 1 ? Turn::Halves : Turn::Tiles);
      Crew crew = Crew::near(input, units);
      crew.cores.resize(std::min<uint64_t>(crew.size(), units));
      Program program = crew.program();
      program.compute = attributes.compute_kernel_config.compute();
      const DataFormat inner = program.compute.fp32Dst ? DataFormat::Float32 : DataFormat::BFloat16;
      const uint32_t ahead = std::max(2U, 8 / width);
      program.buffers = {tileBuffer(kInput, "input", input.dtype(), ahead, width),
                         tileBuffer(kCosines, "cos", tensors.cos_cache.dtype(), 2, width),
                         tileBuffer(kSines, "sin", tensors.sin_cache.dtype(), 2, width),
                         tileBuffer(kResult, "result", output.dtype(), 2, width)};
      if (turn != Turn::Tiles) {
        program.buffers.push_back(
            tileBuffer(kMatrix, "matrix",
                       tensors.trans_mat ? tensors.trans_mat->dtype() : DataFormat::BFloat16, 1));
        program.buffers.push_back(tileBuffer(kTurned, "turned", inner, 1, width));
      }
      for (Kernel kernel :
           {loadKernel(
                KernelRole::Reader, "attention/rotary_reader.cpp",
                {input, tensors.cos_cache, tensors.sin_cache, tensors.trans_mat.value_or(input)}),
            loadKernel(KernelRole::Compute, "attention/rotary_compute.cpp"),
            loadKernel(KernelRole::Writer, "attention/rotary_writer.cpp", {output})}) {
        if (kernel.role != KernelRole::Writer)
          kernel.compileTimeArgs = {static_cast<uint32_t>(turn)};
        crew.add(program, std::move(kernel),
                 [&](uint32_t member) { return shareOf(member, crew.size(), units); });
      }
      override_runtime_arguments(program, attributes, tensors, output);
      return program;
    }

    static void override_runtime_arguments(Program& program, A attributes, T, Tensor&) {
      for (Kernel& kernel : program.kernels)
        kernel.commonRuntimeArgs = wordsOf(attributes.plan);
    }
  };
  using program_factory_t = std::variant<MultiCore>;

  static void validate_on_program_cache_miss(A, T) {}
  static TensorSpec compute_output_specs(A attributes, T tensors) {
    const TensorSpec& spec = tensors.input_tensor.spec();
    return {attributes.plan.clearsPadding != 0 ? spec.paddedShape() : spec.shape, spec.format};
  }
  static MemoryConfig default_memory_config(A, T tensors) {
    return tensors.input_tensor.memoryConfig();
  }
  static bool supports_output_dtype(A, T, DataFormat format) { return !isInteger(format); }
  static uint64_t compute_program_hash(A attributes, T) {
    return hashOf(attributes.compute_kernel_config);
  }

  static OpPerformanceModel create_op_performance_model(A attributes, T tensors, Tensor& output) {
    const Plan& plan = attributes.plan;
    const uint64_t tableTiles = uint64_t{plan.width} * (plan.headStride != 0 ? plan.heads : 1) *
                                (plan.batchStride != 0 ? plan.matrices / plan.heads : 1) *
                                (plan.spreadRow == kNone ? tilesFor(plan.rows) : 1);
    uint64_t bytes = 0;
    for (const auto& [tensor, tiles] : {std::pair{tensors.input_tensor, output.pages()},
                                        {output, output.pages()},
                                        {tensors.cos_cache, tableTiles},
                                        {tensors.sin_cache, tableTiles}})
      bytes +=
          tensor.memoryConfig().space == tensix::MemorySpace::Dram ? tiles * tensor.pageBytes() : 0;
    const uint32_t phases = static_cast<uint32_t>(attributes.compute_kernel_config.math_fidelity);
    return {sharedOut(output, 2.0 * static_cast<double>(output.pages()) * phases *
                                  output.device()->chip().timing.multiplyPhase),
            bytes};
  }
};

/// A call on its way to the device operation.
struct Call {
  RotaryEmbedding::operation_attributes_t attributes;
  RotaryEmbedding::tensor_args_t tensors;
  Plan& plan = attributes.plan;
  Shape tables;

  Call(const Tensor& input, const Tensor& cos, const Tensor& sin, const OptionalTensor& matrix,
       const KernelConfig& config)
      : attributes{{}, config.value_or(ComputeKernelConfig{.math_approx_mode = true})},
        tensors{tiledFloats("input_tensor", input), tiledFloats("cos_cache", cos),
                tiledFloats("sin_cache", sin)},
        tables(cos.shape()) {
    const Shape& shape = input.shape();
    const uint32_t size = shape[3];
    if (size % (matrix || size == kSide ? kSide : 2 * kSide) != 0)
      refuse("input_tensor",
             matrix ? "of a head size that is a multiple of 32"
                    : "of a head size that is 32 or a multiple of 64",
             concat(size));
    requireShape("sin_cache", sin, tables);
    if (tables[3] != size)
      refuse("cos_cache", concat("of the input's head size, ", size),
             "of shape " + shapeText(tables));
    if (matrix) {
      tensors.trans_mat = tiledFloats("trans_mat", *matrix);
      if (matrix->shape()[2] % kSide != 0 || matrix->shape()[3] != kSide)
        refuse("trans_mat", "a tile of 32 x 32, or copies of it one below another",
               "of shape " + shapeText(matrix->shape()));
    }
    plan = {.matrices = shape[0] * shape[1],
            .heads = shape[1],
            .rows = shape[2],
            .width = size / kSide,
            .tableRows = tables[2],
            .spreadRow = kNone};
  }

  /// Each token has its row of the tables.
  void byToken() {
    const Shape& shape = tensors.input_tensor.shape();
    if ((tables[0] != 1 && tables[0] != shape[0]) || (tables[1] != 1 && tables[1] != shape[1]) ||
        tables[2] < shape[2])
      refuse("cos_cache", concat("of a row for each token of ", shapeText(shape)),
             "of shape " + shapeText(tables));
    plan.headStride = tables[1] == 1 ? 0 : tilesFor(tables[2]);
    plan.batchStride = tables[0] == 1 ? 0 : tables[1] * tilesFor(tables[2]);
  }

  /// All heads of a user have the first row of that user's matrix in the tables.
  void byUser(uint32_t firstUser = 0) {
    const Shape& shape = tensors.input_tensor.shape();
    if (shape[0] != 1)
      refuse("input_tensor", "of shape (1, users, heads, size) in decode mode", shapeText(shape));
    if (tables[0] != 1 || tables[1] < firstUser + shape[1])
      refuse("cos_cache",
             concat("of shape (1, ", firstUser + shape[1], ", 1, ", shape[3], ") in decode mode"),
             shapeText(tables));
    for (const Tensor* tensor : {&tensors.input_tensor, &tensors.cos_cache, &tensors.sin_cache})
      if (!tensor->memoryConfig().isSharded())
        warnCard("in decode mode, the input and the tables must be sharded");
    plan.headStride = tilesFor(tables[2]);
    plan.firstTableRow = firstUser * plan.headStride;
    plan.spreadRow = 0;
  }

  Tensor run(const Output& output) const {
    return launch<RotaryEmbedding>(attributes, tensors, output);
  }
};

Tensor rotate(const Tensor& input, const Tensor& cos, const Tensor& sin,
              std::optional<uint32_t> token, const KernelConfig& config, const Output& output) {
  Call call(tiled(input), tiled(cos), tiled(sin), std::nullopt, config);
  if (call.tables[0] * call.tables[1] != 1)
    refuse("cos_cache", "of shape (1, 1, tokens, size)", shapeText(call.tables));
  if (!token) {
    call.byToken();
  } else if (*token < call.tables[2]) {
    call.plan.firstTableRow = *token / kSide;
    call.plan.spreadRow = *token % kSide;
  } else {
    refuse("token_index", concat("below the tables' ", counted(call.tables[2], "row")),
           concat(*token));
  }
  call.plan.clearsPadding = 1;
  return call.run(output);
}

Tensor rotateBy(const Tensor& input, const Tensor& cos, const Tensor& sin,
                const OptionalTensor& matrix, bool decodes, const KernelConfig& config,
                const Output& output) {
  Call call(input, cos, sin, matrix, config);
  if (decodes)
    call.byUser();
  else
    call.byToken();
  return call.run(output);
}

Tensor rotateLlama(const Tensor& input, const Tensor& cos, const Tensor& sin, const Tensor& matrix,
                   bool decodes, const KernelConfig& config, const Output& output) {
  return rotateBy(input, cos, sin, matrix, decodes, config, output);
}

Tensor rotateHalves(const Tensor& input, const Tensor& cos, const Tensor& sin, bool decodes,
                    const KernelConfig& config, const Output& output) {
  return rotateBy(input, cos, sin, std::nullopt, decodes, config, output);
}

/// The tables have the queries' users, and then the keys'.
std::vector<Tensor> rotateBoth(const Tensor& q, const Tensor& k, const Tensor& cos,
                               const Tensor& sin, const Tensor& matrix, const KernelConfig& config,
                               const Output& output) {
  Call queries(q, cos, sin, matrix, config);
  Call keys(k, cos, sin, matrix, config);
  queries.byUser();
  keys.byUser(q.shape()[1]);
  const Output each = {output.dtype, output.memory_config};
  return {queries.run(each), keys.run(each)};
}

void registerAll() {
  const Parameter config = {"compute_kernel_config", std::nullopt};
  const Parameter decodes = {"is_decode_mode", false};
  register_operation(
      "ttnn.experimental.rotary_embedding",
      "Rotates the halves of each row against each other. The result's rows are padded to tiles.",
      {overload(rotate, {"input_tensor",
                         "cos_cache",
                         "sin_cache",
                         {"token_index", std::nullopt},
                         kKeywordsOnly,
                         config})});
  register_operation(
      "ttnn.experimental.rotary_embedding_hf",
      "Rotates the halves of each row against each other, as Hugging Face's models do.",
      {overload(rotateHalves,
                {"input_tensor", "cos_cache", "sin_cache", kKeywordsOnly, decodes, config})});
  register_operation(
      "ttnn.experimental.rotary_embedding_llama",
      "x * cos + (x @ trans_mat) * sin, where the matrix applies to each 32 columns.",
      {overload(rotateLlama, {"input_tensor", "cos_cache", "sin_cache", "trans_mat", kKeywordsOnly,
                              decodes, config})});
  register_operation("ttnn.experimental.rotary_embedding_llama_fused_qk",
                     "As `rotary_embedding_llama` in decode mode, for the queries and the keys.",
                     {overload(rotateBoth, {"q_input_tensor", "k_input_tensor", "cos_cache",
                                            "sin_cache", "trans_mat", kKeywordsOnly, config})});
}

const Registration kRegistration(registerAll);

} // namespace
} // namespace tw::ops
