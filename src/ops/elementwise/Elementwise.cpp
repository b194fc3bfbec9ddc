#include "ops/elementwise/Elementwise.h"

#include "ops/walk/Walk.h"

namespace tw::ops {
namespace {

constexpr size_t kComputeKernel = 1;

struct Elementwise {
  struct operation_attributes_t {
    Formula formula;
    Shape shape;
    DataFormat dtype;
    bool fp32_dest_acc_en;
  };
  struct tensor_args_t {
    std::vector<Tensor> operands;
  };
  using spec_return_value_t = TensorSpec;
  using tensor_return_value_t = Tensor;
  using A = const operation_attributes_t&;
  using T = const tensor_args_t&;

  static Program programOf(A attributes, T tensors, const Tensor& output, const std::string& setup,
                           const FormulaCode& code) {
    const WorkSplit split = split_work_to_cores(*output.device(), output.spec().pages());
    Walk walk = {.grid = split.grid,
                 .reading = {.extents = tilesOf(attributes.shape), .runs = split.ranges()},
                 .wideDst = attributes.fp32_dest_acc_en};
    if (paddingSpoils(attributes.shape, attributes.dtype))
      walk.guides = attributes.shape;

    Kernel compute = loadKernel(KernelRole::Compute, "elementwise/compute.cpp");
    compute.defines = {{"SETUP", setup + ";"}, {"FORMULA", code.text + ";"}};
    for (const Tensor& operand : tensors.operands) {
      const size_t index = walk.operands.size();
      const std::string spread = spreadOf(operand.shape(), attributes.shape);
      compute.defines[concat("SPREAD_", "ABC"[index])] = spread;
      walk.operands.push_back(
          {.name = std::string(1, "abc"[index]), .tensor = operand, .spreadsRow = spread == "ROW"});
    }
    compute.compileTimeArgs = {static_cast<uint32_t>(walk.operands.size()),
                               walk.guides.has_value()};
    compute.runtimeArgs = split.ranges();
    compute.commonRuntimeArgs = {walk.reading.extents.back()};
    compute.commonRuntimeArgs.insert(compute.commonRuntimeArgs.end(), code.words.begin(),
                                     code.words.end());
    Program program = walk.program(std::move(compute), output);
    program.compute.fullSync = code.slots > program.compute.dstCapacity();
    return program;
  }

  /// The matrix unit adds, subtracts and multiplies 16-bit tiles exactly, and ten times as fast.
  struct Fpu {
    static Program create(A attributes, T tensors, Tensor& output) {
      const std::string name = attributes.formula.words.substr(4);
      return programOf(attributes, tensors, output, name + "_init(0, 1)",
                       {.text = name + "_tiles(0, 1, 0, 0, slot)"});
    }
    static void override_runtime_arguments(Program&, A, T, Tensor&) {}
  };

  struct Sfpu {
    static Program create(A attributes, T tensors, Tensor& output) {
      return programOf(attributes, tensors, output, "", compile(attributes.formula));
    }
    static void override_runtime_arguments(Program& program, A attributes, T, Tensor&) {
      std::ranges::copy(compile(attributes.formula).words,
                        program.kernels[kComputeKernel].commonRuntimeArgs.begin() + 1);
    }
  };
  using program_factory_t = std::variant<Fpu, Sfpu>;

  static program_factory_t select_program_factory(A attributes, T tensors) {
    const std::string& words = attributes.formula.words;
    const auto isWhole = [&](const Tensor& operand) {
      return std::string_view(spreadOf(operand.shape(), attributes.shape)) == "NONE";
    };
    if ((words == "a b add" || words == "a b sub" || words == "a b mul") &&
        !attributes.fp32_dest_acc_en && std::ranges::all_of(tensors.operands, isWhole))
      return Fpu{};
    return Sfpu{};
  }

  /// `Expression` has checked the arguments, under the names that the user knows.
  static void validate_on_program_cache_miss(A, T) {}

  static TensorSpec compute_output_specs(A attributes, T) {
    return {attributes.shape, attributes.dtype};
  }

  static bool supports_in_place(A, T) { return true; }

  static uint64_t compute_program_hash(A attributes, T) {
    return std::hash<std::string>()(concat(attributes.formula.words, attributes.fp32_dest_acc_en));
  }

  static OpPerformanceModel create_op_performance_model(A attributes, T tensors, Tensor& output) {
    const tensix::Timing& timing = output.device()->chip().timing;
    const bool onFpu = std::holds_alternative<Fpu>(select_program_factory(attributes, tensors));
    const uint32_t cycles = onFpu ? timing.fpuTile : compile(attributes.formula).cycles;
    return {sharedOut(output, static_cast<double>(output.spec().pages() * cycles))};
  }
};

bool fitsNarrowDst(DataFormat format) {
  return format != DataFormat::Float32 && !isInteger(format);
}

} // namespace

Tensor evaluate(Formula formula, const std::vector<Tensor>& operands, const Shape& shape,
                DataFormat dtype, const Output& output) {
  const bool wide = !compile(formula).roundsOnce || !fitsNarrowDst(dtype) ||
                    !std::ranges::all_of(operands, fitsNarrowDst, &Tensor::dtype) ||
                    paddingSpoils(shape, dtype);
  if (wide && dtype == DataFormat::BFloat16) // The packer alone would not round ties to even.
    formula.append("typecast:Float32:Float16_b");
  if (dtype == DataFormat::UInt16 && !formula.words.ends_with(":UInt16"))
    formula.append("typecast:UInt32:UInt16"); // It is packed from the upper half of an element.
  std::vector<Tensor> spreadable = operands;
  for (Tensor& operand : spreadable) // Narrow integers cannot be broadcast into a 32-bit DST.
    if (isInteger(operand.dtype()) && info(operand.dtype()).elementBytes < sizeof(uint32_t) &&
        std::string_view(spreadOf(operand.shape(), shape)) != "NONE")
      operand = evaluate({"a"}, {operand}, operand.shape(), DataFormat::Int32,
                         {DataFormat::Int32, MemoryConfig{}});
  return launch<Elementwise>({std::move(formula), shape, dtype, wide}, {spreadable}, output);
}

} // namespace tw::ops
