#include "ops/kits/formula/Elementwise.h"

#include "ops/kits/formula/Code.h"
#include "ops/kits/walk/OnShards.h"
#include "support/TileFunctions.h"

namespace tw::ops {
namespace {

using formula::Term;

constexpr size_t kComputeKernel = 1;

/// The name of the FPU's operation, if the term is just one of the launch's first two tensors.
std::optional<std::string_view> fpuOperationOf(const Term& term) {
  const auto areFirstTwo = []<typename Kind>(const std::vector<Term>& terms, Kind) {
    const auto isAt = [&](uint32_t index) {
      const Kind* found = terms[index].as<Kind>();
      return found && found->index == index;
    };
    return terms.size() == 2 && isAt(0) && isAt(1);
  };
  const auto* application = term.as<Term::Application>();
  const auto* call = application ? application->body.as<Term::Call>() : nullptr;
  if (!call || !areFirstTwo(application->arguments, Term::Operand()) ||
      !areFirstTwo(call->operands, Term::Argument()))
    return std::nullopt;
  const std::string_view name = call->function->name;
  return name == "add" || name == "sub" || name == "mul" ? std::optional(name) : std::nullopt;
}

struct Elementwise {
  struct operation_attributes_t {
    Term formula;
    Shape shape;
    DataFormat dtype;
    bool fp32_dest_acc_en;
    bool fast_and_approximate_mode;
  };
  struct tensor_args_t {
    std::vector<Tensor> operands;
  };
  using spec_return_value_t = TensorSpec;
  using tensor_return_value_t = Tensor;
  using A = const operation_attributes_t&;
  using T = const tensor_args_t&;

  static Program programOf(A attributes, T tensors, const Tensor& output, const std::string& setup,
                           const formula::Code& code) {
    const WorkSplit split = split_work_to_cores(*output.device(), output.spec().pages());
    Walk walk = {.grid = split.grid,
                 .reading = {.extents = tilesOf(attributes.shape), .runs = split.ranges()},
                 .wideDst = attributes.fp32_dest_acc_en};
    if (paddingSpoils(attributes.shape, attributes.dtype))
      walk.guides = attributes.shape;

    Kernel compute = loadKernel(KernelRole::Compute, "formula/compute.cpp");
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
    moveOntoShards(program, walk, output);
    program.compute.fullSync = code.slots > program.compute.dstCapacity();
    return program;
  }

  /// The matrix unit adds and subtracts 16-bit tiles ten times as fast, and within one step.
  struct Fpu {
    static Program create(A attributes, T tensors, Tensor& output) {
      const std::string name(fpuOperationOf(attributes.formula).value());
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

    const auto isWhole = [&](const Tensor& operand) {
      return std::string_view(spreadOf(operand.shape(), attributes.shape)) == "NONE";
    };
    if (attributes.fast_and_approximate_mode && !attributes.fp32_dest_acc_en &&
        std::ranges::all_of(tensors.operands, isWhole))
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
    return std::hash<std::string>()(concat(compile(attributes.formula).text,
                                           attributes.fp32_dest_acc_en,
                                           attributes.fast_and_approximate_mode));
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

Tensor evaluate(Term term, const std::vector<Tensor>& operands, const Shape& shape,
                DataFormat dtype, const Output& output, std::optional<bool> fast) {
  const bool wide = !compile(term).roundsOnce || !fitsNarrowDst(dtype) ||
                    !std::ranges::all_of(operands, fitsNarrowDst, &Tensor::dtype) ||
                    paddingSpoils(shape, dtype);
  if (wide && dtype == DataFormat::BFloat16) // The packer alone would not round ties to even.
    term = term.converted(DataFormat::Float32, dtype);
  const auto* last = term.as<Term::Conversion>();
  if (dtype == DataFormat::UInt16 && (!last || last->to != dtype))
    term = term.converted(DataFormat::UInt32,
                          dtype); // It is packed from the upper half of an element.
  std::vector<Tensor> spreadable = operands;
  for (Tensor& operand : spreadable) // Narrow integers cannot be broadcast into a 32-bit DST.
    if (isInteger(operand.dtype()) && info(operand.dtype()).elementBytes < sizeof(uint32_t) &&
        std::string_view(spreadOf(operand.shape(), shape)) != "NONE")
      operand = evaluate(Term::operand(0), {operand}, operand.shape(), DataFormat::Int32,
                         {DataFormat::Int32, MemoryConfig{}});
  const auto onFpu = fpuOperationOf(term);
  fast = onFpu && fast.value_or(onFpu != "mul");
  return launch<Elementwise>({std::move(term), shape, dtype, wide, *fast}, {spreadable},
                             placedByShards(operands, {shape, dtype}, output));
}

} // namespace tw::ops
