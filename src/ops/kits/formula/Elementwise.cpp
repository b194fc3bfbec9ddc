#include "ops/kits/formula/Elementwise.h"

#include "ops/kits/formula/Code.h"
#include "ops/kits/formula/Rows.h"
#include "ops/kits/gather/Retile.h"
#include "ops/kits/walk/OnShards.h"
#include "support/TileFunctions.h"
#include "support/TileRules.h"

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

/// An operation of the FPU, and then at most one function, as ttnn fuses an activation.
struct FpuForm {
  std::string name;
  formula::Code rest; ///< Of the first slot.
};

std::optional<FpuForm> fpuFormOf(const Term& term) {
  if (const auto name = fpuOperationOf(term))
    return FpuForm{std::string(*name)};
  const auto* outer = term.as<Term::Application>();
  const auto name = outer && outer->arguments.size() == 1 ? fpuOperationOf(outer->arguments.front())
                                                          : std::nullopt;
  if (!name)
    return std::nullopt;
  formula::Code rest = compile(outer->body.applied({Term::argument(0)}, outer->parameters), 1);
  return rest.roundsOnce ? std::optional(FpuForm{std::string(*name), std::move(rest)})
                         : std::nullopt;
}

/// Rows are spread by their reader.
std::string spreadOf(const Tensor& operand, const Shape& result) {
  return operand.layout() == Layout::Tile ? ops::spreadOf(operand.shape(), result) : "NONE";
}

bool areRows(const std::vector<Tensor>& operands) {
  return !operands.empty() && operands.front().layout() == Layout::RowMajor;
}

TileShape commonTile(const std::vector<Tensor>& operands) {
  return operands.empty() ? TileShape() : operands.front().tile();
}

/// Each core reads the few tiles of a broadcast operand from the same few banks, once for each
/// batch. So it may be quicker to use only as many cores as have a whole batch.
WorkSplit splitOf(const std::vector<Tensor>& operands, const Tensor& result, uint32_t sfpuCycles) {
  const Device& device = *result.device();
  if (areRows(operands))
    return split_work_to_cores(device, tilesOfRows(operands, result));
  constexpr uint32_t kUnpackAndPackCycles = 100;
  double queueing = 0;
  for (const Tensor& operand : operands)
    if (operand.memoryConfig().space == tensix::MemorySpace::Dram &&
        operand.pages() < std::min<uint64_t>(result.pages(), device.chip().dramBanks.size()))
      queueing += static_cast<double>(operand.pageBytes()) / static_cast<double>(operand.pages()) /
                  device.chip().timing.dramBytesPerCycle;
  const WorkSplit all = split_work_to_cores(device, result.pages());
  const WorkSplit fewer = {split_work_to_cores(device, dividedUp(all.units, walk::kBatch)).grid,
                           all.units};
  return std::ranges::min({all, fewer}, {}, [&](const WorkSplit& split) {
    return split.grid.size() * queueing + split.mostPerNode() * (sfpuCycles + kUnpackAndPackCycles);
  });
}

struct Elementwise {
  struct operation_attributes_t {
    Term formula;
    Shape shape;
    DataFormat dtype;
    bool fp32_dest_acc_en;
    bool fast_and_approximate_mode;
    bool rows_in_shards;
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
    const WorkSplit split = splitOf(tensors.operands, output, code.cycles);
    Walk walk = {
        .grid = split.grid,
        .reading = {.extents = tilesOf(attributes.shape, output.tile()), .runs = split.ranges()},
        .wideDst = attributes.fp32_dest_acc_en};
    if (paddingSpoils(attributes.shape, attributes.dtype))
      walk.guides = attributes.shape;

    Kernel compute = loadKernel(KernelRole::Compute, "formula/compute.cpp");
    compute.defines = {{"SETUP", setup + ";"}, {"FORMULA", code.text + ";"}};
    for (const Tensor& operand : tensors.operands) {
      const size_t index = walk.operands.size();
      const std::string spread = spreadOf(operand, attributes.shape);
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
    if (areRows(tensors.operands) && !attributes.rows_in_shards)
      moveOntoRows(program, tensors.operands, output);
    else
      moveOntoShards(program, walk, output);
    program.compute.fullSync = code.slots > program.compute.dstCapacity();
    return program;
  }

  static void setWords(Program& program, const formula::Code& code) {
    std::ranges::copy(code.words, program.kernels[kComputeKernel].commonRuntimeArgs.begin() + 1);
  }

  /// The matrix unit adds and subtracts 16-bit tiles ten times as fast, and within one step.
  struct Fpu {
    static Program create(A attributes, T tensors, Tensor& output) {
      auto [name, code] = fpuFormOf(attributes.formula).value();
      const std::string spread = spreadOf(tensors.operands[1], attributes.shape);
      const std::string form = spread == "NONE"  ? ""
                               : spread == "ROW" ? "_bcast_rows"
                               : spread == "COL" ? "_bcast_cols"
                                                 : "_bcast_scalar";
      code.text.insert(0, concat(name, "_tiles", form, "(0, 1, 0, 0, slot); "));
      return programOf(attributes, tensors, output, concat(name, form, "_init(0, 1)"), code);
    }
    static void override_runtime_arguments(Program& program, A attributes, T, Tensor&) {
      setWords(program, fpuFormOf(attributes.formula).value().rest);
    }
  };

  struct Sfpu {
    static Program create(A attributes, T tensors, Tensor& output) {
      return programOf(attributes, tensors, output, "", compile(attributes.formula));
    }
    static void override_runtime_arguments(Program& program, A attributes, T, Tensor&) {
      setWords(program, compile(attributes.formula));
    }
  };
  using program_factory_t = std::variant<Fpu, Sfpu>;

  static program_factory_t select_program_factory(A attributes, T) {
    return attributes.fast_and_approximate_mode ? program_factory_t(Fpu{}) : Sfpu{};
  }

  /// `Expression` has checked the arguments, under the names that the user knows.
  static void validate_on_program_cache_miss(A, T) {}

  static TensorSpec compute_output_specs(A attributes, T tensors) {
    return {attributes.shape, attributes.dtype,
            areRows(tensors.operands) ? Layout::RowMajor : Layout::Tile,
            commonTile(tensors.operands)};
  }

  static bool supports_small_tiles(A, T) { return true; }
  static bool supports_split_rows(A attributes, T) { return attributes.rows_in_shards; }
  static bool supports_in_place(A, T) { return true; }

  static uint64_t compute_program_hash(A attributes, T) {
    return std::hash<std::string>()(concat(compile(attributes.formula).text,
                                           attributes.fp32_dest_acc_en,
                                           attributes.fast_and_approximate_mode));
  }

  static OpPerformanceModel create_op_performance_model(A attributes, T tensors, Tensor& output) {
    const tensix::Timing& timing = output.device()->chip().timing;
    const uint32_t cycles =
        attributes.fast_and_approximate_mode
            ? timing.fpuTile + fpuFormOf(attributes.formula).value().rest.functionCycles
            : compile(attributes.formula).functionCycles;
    const uint64_t tiles = areRows(tensors.operands)
                               ? dividedUp(output.spec().elements(), kTileElements)
                               : output.pages();
    return {sharedOut(output, static_cast<double>(tiles * cycles))};
  }
};

bool fitsNarrowDst(DataFormat format) {
  return format != DataFormat::Float32 && !isInteger(format);
}

/// That of the output, or else of the first operand that is not broadcast.
TileShape tileOfResult(const std::vector<Tensor>& operands, const Shape& shape,
                       const Output& output) {
  if (output.output_tensor)
    return output.output_tensor->tile();
  const auto whole = std::ranges::find(operands, shape, &Tensor::shape);
  return whole == operands.end() ? commonTile(operands) : whole->tile();
}

/// The result's tile if the kernels can work on it, and otherwise the full one.
TileShape workingTile(const std::vector<Tensor>& operands, const TensorSpec& result) {
  const auto suits = [&](const Tensor& operand) {
    return suitsKernels(result.tile, operand.dtype()) &&
           (whyNotBroadcast(result.tile).empty() || spreadOf(operand, result.shape) == "NONE");
  };
  return !operands.empty() && !areRows(operands) && suitsKernels(result.tile, result.format) &&
                 std::ranges::all_of(operands, suits)
             ? result.tile
             : TileShape();
}

/// All operands have tiles of one size, on which the kernels can work.
Tensor evaluateAlike(Term term, const std::vector<Tensor>& operands, const Shape& shape,
                     DataFormat dtype, const Output& output, std::optional<bool> fast) {
  const bool typesAreNarrow = fitsNarrowDst(dtype) && !paddingSpoils(shape, dtype) &&
                              std::ranges::all_of(operands, fitsNarrowDst, &Tensor::dtype);
  const std::optional<FpuForm> form = typesAreNarrow ? fpuFormOf(term) : std::nullopt;
  // Only its second operand can be spread over a tile.
  const bool onFpu =
      form && fast.value_or(form->name != "mul") && spreadOf(operands.front(), shape) == "NONE";
  const bool wide = !onFpu && (!typesAreNarrow || !compile(term).roundsOnce);
  if (wide && dtype == DataFormat::BFloat16) // The packer alone would not round ties to even.
    term = term.converted(DataFormat::Float32, dtype);
  const auto* last = term.as<Term::Conversion>();
  if (dtype == DataFormat::UInt16 && (!last || last->to != dtype))
    term = term.converted(DataFormat::UInt32,
                          dtype); // It is packed from the upper half of an element.
  std::vector<Tensor> spreadable = operands;
  for (Tensor& operand : spreadable) // Narrow integers cannot be broadcast into a 32-bit DST.
    if (isInteger(operand.dtype()) && info(operand.dtype()).elementBytes < sizeof(uint32_t) &&
        spreadOf(operand, shape) != "NONE")
      operand = evaluate(Term::operand(0), {operand}, operand.shape(), DataFormat::Int32,
                         {DataFormat::Int32, MemoryConfig{}});
  const Layout layout = areRows(operands) ? Layout::RowMajor : Layout::Tile;
  const TensorSpec result = {shape, dtype, layout, commonTile(operands)};
  const Output placed = placedByShards(operands, result, output);
  return launch<Elementwise>(
      {std::move(term), shape, dtype, wide, onFpu, rowsFillAlikeShards(operands, result, placed)},
      {spreadable}, placed);
}

} // namespace

Tensor evaluate(Term term, const std::vector<Tensor>& operands, const Shape& shape,
                DataFormat dtype, const Output& output, std::optional<bool> fast) {
  const TensorSpec result = {shape, dtype, Layout::Tile, tileOfResult(operands, shape, output)};
  const TileShape working = workingTile(operands, result);
  std::vector<Tensor> alike;
  alike.reserve(operands.size());
  for (const Tensor& operand : operands)
    alike.push_back(retile(operand, working));
  if (working == result.tile || areRows(operands))
    return evaluateAlike(std::move(term), alike, shape, dtype, output, fast);
  Output placed = placedByShards(operands, result, output);
  if (!placed.memory_config && !operands.empty())
    placed.memory_config = operands.front().memoryConfig();
  return retile(evaluateAlike(std::move(term), alike, shape, dtype, {dtype, MemoryConfig{}}, fast),
                result.tile, placed);
}

} // namespace tw::ops
