// The steps of a device operation's launch:
//
//   1. Validate, as for a hit if the cache has a program for these attributes and inputs.
//   2. Make the outputs. Nothing has been allocated before, and nothing written.
//   3. Find the program for those outputs too, or have a factory create it.
//   4. Run it, and tell the profilers.
//   5. If the operation could not write straight to what the caller asked for, deliver it there.
//
// A program names its tensors by their place in the launch and holds no address. So a hit needs no
// patching, whichever tensors come and however they alias.

#include "ops/framework/Checks.h"
#include "ops/framework/DeviceOperation.h"
#include "ops/framework/Session.h"
#include "ops/framework/Tiles.h"
#include "ops/tensor/Trace.h"
#include "tensix/fabric/Topology.h"

namespace tw::ops::detail {
namespace {

constexpr size_t kMostCachedPrograms = 1024;

std::string_view nameOf(const AnyOperation& operation) {
  return activeCall() ? activeCall()->name : operation.name;
}

void remember(ProgramCache& cache, const std::string& key, std::shared_ptr<AnyProgram> program) {
  program->lastUse = ++cache.uses;
  cache.programs[key] = std::move(program);
  if (cache.programs.size() > kMostCachedPrograms)
    cache.programs.erase(std::ranges::min_element(
        cache.programs, {}, [](const auto& entry) { return entry.second->lastUse; }));
}

DevicePtr deviceOf(const AnyOperation& operation, const Output& output) {
  DevicePtr device = operation.device;
  for (const reflection::NamedTensor& input : operation.inputs) {
    device = device ? device : input.tensor->device();
    requireOn(input.name, *input.tensor, device);
  }
  if (!device && activeCall())
    device = activeCall()->device;
  if (!device)
    throw Error(ErrorKind::Value, concat(operation.name, " has neither a tensor nor a device"));
  if (output.output_tensor)
    requireOn("output_tensor", *output.output_tensor, device);
  return device;
}

MemoryConfig defaultMemory(const AnyOperation& operation, const TensorSpec& spec) {
  if (std::optional<MemoryConfig> own = operation.defaultMemory())
    return *own;
  if (operation.inputs.empty())
    return {};
  // Shards that suit one shape need not suit another.
  const Tensor& first = *operation.inputs.front().tensor;
  const bool alike =
      first.shape() == spec.shape && first.layout() == spec.layout && first.tile() == spec.tile;
  return alike ? first.memoryConfig() : first.memoryConfig().interleaved();
}

/// Where the kernels write a result that is to lie in `wanted`.
MemoryConfig writtenMemory(const AnyOperation& operation, const MemoryConfig& wanted,
                           const TensorSpec& spec, const Device& device) {
  const MemoryConfig memory = completed(
      wanted, spec, device.chip(),
      operation.inputs.empty() ? MemoryConfig{} : operation.inputs.front().tensor->memoryConfig());
  const bool splits =
      canHold(memory, spec) && pageColumnsOf(memory, spec) != pageColumnsOf(MemoryConfig{}, spec);
  return splits && !operation.takesSplitRows() ? memory.interleaved() : memory;
}

/// Kernels that take a page for a row get an interleaved copy of any input that is otherwise.
void joinSplitRows(AnyOperation& operation) {
  for (const auto& [name, tensor, isScratch] : operation.inputs)
    if (tensor->hasSplitRows() && !isScratch && !operation.takesSplitRows())
      *tensor = clone(*tensor, {.memory_config = tensor->memoryConfig().interleaved()});
}

Tensor allocate(const TensorSpec& spec, const DevicePtr& device, const MemoryConfig& memory) {
  try {
    return {spec, device, memory};
  } catch (const Error& error) {
    Diagnostic diagnostic = error.diagnostic();
    diagnostic.message.insert(0,
                              concat("cannot make its result, of shape ", shapeText(spec.shape),
                                     " and dtype ", info(spec.format).name,
                                     ", with 'memory_config' ", reflection::textOf(memory), ": "));
    throw Error(std::move(diagnostic));
  }
}

/// Whether the kernels may write to `target` while they read the inputs.
bool mayWriteTo(const AnyOperation& operation, const Tensor& target) {
  if (target.hasSplitRows() && !operation.takesSplitRows())
    return false;
  return std::ranges::all_of(operation.inputs, [&](const reflection::NamedTensor& input) {
    return input.tensor->buffer() != target.buffer() ||
           (input.tensor->spec() == target.spec() && operation.worksInPlace());
  });
}

std::vector<Tensor> makeOutputs(const AnyOperation& operation, const Output& output,
                                const DevicePtr& device) {
  std::vector<TensorSpec> specs = operation.specs();
  if (output.output_tensor) {
    if (specs.size() != 1)
      refuse("output_tensor", "None for an operation with several results", "a tensor");
    requireShape("output_tensor", *output.output_tensor, specs.front().shape);
    requireLayout("output_tensor", *output.output_tensor, specs.front().layout);
    requireTile("output_tensor", *output.output_tensor, specs.front().tile);
  }
  if (std::optional<std::vector<Tensor>> own = operation.ownOutputs()) {
    for (const Tensor& tensor : *own)
      requireOn("the result of create_output_tensors", tensor, device);
    return std::move(*own);
  }
  std::vector<Tensor> outputs;
  for (TensorSpec& spec : specs) {
    const DataFormat format = output.dtype.value_or(spec.format);
    if (isBlockFloat(format) && spec.layout != Layout::Tile)
      refuse("dtype", "a type that a row-major result can have", info(format).name);
    const bool direct = format == spec.format || operation.canWrite(format);
    if (direct)
      spec.format = format;
    if (direct && !output.output_tensor)
      outputs.push_back(
          allocate(spec, device,
                   writtenMemory(operation,
                                 output.memory_config ? *output.memory_config
                                                      : defaultMemory(operation, spec),
                                 spec, *device)));
    else if (direct && mayWriteTo(operation, *output.output_tensor))
      outputs.push_back(*output.output_tensor);
    else
      outputs.push_back(allocate(spec, device, {}));
  }
  return outputs;
}

/// A program may depend on where its chip stands.
std::string placesOf(const Device& device) {
  std::string text = concat(device.shape().columns, ':', device.topology().rows, 'x',
                            device.topology().columns, ':');
  for (uint32_t index = 0; index < device.size(); ++index) {
    const auto [row, column] = device.coordinateOf(index);
    text += {static_cast<char>(row), static_cast<char>(column),
             static_cast<char>(device.nodeOf(index))};
  }
  return text;
}

bool stillFits(AnyProgram& cached, const Device& device) {
  const Runnable runnable = cached.program();
  const auto* workload = std::get_if<Workload>(&runnable);
  const uint32_t room = freeL1Bytes(device);
  return !workload || std::ranges::all_of(workload->programs, [&](const Program* program) {
    uint64_t bytes = program->scratchBytes;
    for (const CircularBufferSpec& spec : program->buffers)
      if (!spec.backing && !spec.aliasOf && spec.nodes.ranges.empty())
        bytes += tensix::alignUp(spec.bytes(), device.chip().dramReadAlignment);
    return bytes <= room;
  });
}

Reports runOnTensix(const Workload& workload, const AnyOperation& operation,
                    const trace::Operation& record, std::span<const Tensor> tensors,
                    const Session& session) {
  // Outputs come last. A buffer that is both an input and an output counts as written.
  std::vector<TensorUse> uses;
  uses.reserve(tensors.size());
  for (const reflection::NamedTensor& input : operation.inputs)
    uses.push_back({input.name, input.isScratch, false});
  uses.resize(tensors.size(), {"output_tensor", true, true});
  for (Program* program : workload.programs) {
    program->tensorUses = uses;
    program->name = nameOf(operation);
  }
  if (operation.device->isCapturing() && !record.cacheHit)
    warnCard("a trace can capture only programs that have run before",
             "make the same calls once before ttnn.begin_trace_capture");
  return runOrRecord(operation.device, workload, tensors, session.options, record);
}

Reports runOnEachTpc(const TpcProgram& program, AnyProgram& cached, const AnyOperation& operation,
                     const trace::Operation& record, std::span<const Tensor> tensors,
                     const Session& session) {
  const Device& device = *operation.device;
  if (device.isCapturing())
    lacks("TPC kernels within a trace");
  Reports reports;
  for (uint32_t chip = 0; chip < device.size(); ++chip) {
    std::vector<Tensor> own;
    for (const Tensor& tensor : tensors)
      own.push_back(tensor.onChip(chip));
    reports.push_back(runOnTpc(program, cached.loaded, own, operation.inputs.size(), session));
    reports.back().device = device.card(chip)->number;
    reports.back().operation = record;
  }
  return reports;
}

uint64_t bandwidthCycles(const OpPerformanceModel& model, std::span<const Tensor> tensors,
                         size_t inputs, const tensix::Chip& chip) {
  uint64_t bytes = 0;
  for (size_t i = 0; i < tensors.size(); ++i) {
    const auto read = tensors.first(std::min(i, inputs));
    const bool again =
        i < inputs && std::ranges::find(read, tensors[i].buffer(), &Tensor::buffer) != read.end();
    if (tensors[i].memoryConfig().space == tensix::MemorySpace::Dram && !again)
      bytes += tensors[i].spec().pages() * tensors[i].spec().pageBytes();
  }
  const double perCycle =
      chip.timing.dramBytesPerCycle * static_cast<double>(chip.dramBanks.size());
  return std::max<uint64_t>(
      std::llround(std::ceil(static_cast<double>(model.dram_bytes.value_or(bytes)) / perCycle)),
      model.ideal_link_cycles);
}

} // namespace

std::vector<Tensor> launch(AnyOperation& operation, const Output& wanted) {
  static const Session kAlone;
  const Session& session = activeCall() ? activeCall()->session : kAlone;
  const Output output = reconciled(wanted);
  const DevicePtr device = operation.device = deviceOf(operation, output);
  if (!operation.takesSmallTiles())
    for (const reflection::NamedTensor& input : operation.inputs)
      requireFullTiles(input.name, *input.tensor);
  joinSplitRows(operation);
  ProgramCache& cache = device->programCache();
  std::unique_lock lock(cache.mutex);

  std::string key = concat(operation.identity, ';', operation.key, ';', placesOf(*device), ';');
  const auto similar = cache.programs.lower_bound(key);
  const bool seen = similar != cache.programs.end() && similar->first.starts_with(key);
  operation.validate(seen);

  std::vector<Tensor> results = makeOutputs(operation, output, device);
  std::vector<Tensor> outputs = results; // Only these copies learn their place in the launch.
  const auto isEmpty = [](const Tensor& tensor) { return tensor.spec().elements() == 0; };
  const bool hasNoWork = !outputs.empty() && std::ranges::all_of(outputs, isEmpty);
  if (!hasNoWork && !operation.skips(outputs)) {
    std::vector<Tensor> tensors;
    trace::Operation record = {.name = std::string(nameOf(operation)),
                               .deviceOperation = std::string(operation.name),
                               .attributes = operation.attributesText};
    const auto enlist = [&](Tensor& tensor, std::vector<std::string>& texts) {
      tensor.launchIndex = tensors.size();
      tensors.push_back(tensor);
      texts.push_back(reflection::textOf(tensor));
    };
    for (const reflection::NamedTensor& input : operation.inputs)
      enlist(*input.tensor, record.inputs);
    for (Tensor& tensor : outputs)
      enlist(tensor, record.outputs);
    key += joined(record.outputs, ";");

    const auto found = cache.programs.find(key);
    record.cacheHit = found != cache.programs.end() && stillFits(*found->second, *device);
    std::shared_ptr<AnyProgram> cached;
    if (record.cacheHit) {
      cached = found->second;
      cached->refresh(operation, outputs);
    } else {
      if (cache.enabled && !cache.missesAllowed)
        throw Error(ErrorKind::Runtime,
                    concat("the program cache has no ", operation.name,
                           " for this call, and the device does not allow misses"));
      if (seen)
        operation.validate(false);
      cached = operation.create(outputs);
    }
    record.factory = cached->factory;

    const Runnable program = cached->program();
    const bool isTpc = std::holds_alternative<TpcProgram*>(program);
    const OpPerformanceModel model = operation.model(outputs);
    record.idealComputeCycles = model.ideal_compute_cycles;
    if (!isTpc) // The tensors of a TPC kernel are not in this chip's DRAM.
      record.idealBandwidthCycles =
          bandwidthCycles(model, tensors, operation.inputs.size(), device->chip());
    Reports reports =
        isTpc ? runOnEachTpc(*std::get<TpcProgram*>(program), *cached, operation, record, tensors,
                             session)
              : runOnTensix(std::get<Workload>(program), operation, record, tensors, session);
    if (cache.enabled)
      remember(cache, key, cached);
    lock.unlock();

    if (!reports.empty() && session.afterLaunch)
      session.afterLaunch(std::move(reports));
  }

  for (Tensor& result : results) {
    Output rest = output;
    if (!rest.memory_config && rest.dtype && rest.dtype != result.dtype())
      rest.memory_config = defaultMemory(operation, result.spec());
    result.launchIndex.reset();
    result = deliver(result, rest);
  }
  return results;
}

} // namespace tw::ops::detail
