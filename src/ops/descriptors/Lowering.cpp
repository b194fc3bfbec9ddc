#include "ops/descriptors/Lowering.h"

#include "ops/descriptors/Parts.h"

namespace tw::metal {
namespace {

template <typename Item>
void requireDistinct(const Group<Item>& items) {
  for (size_t index = 0; index < items.size(); ++index)
    if (placeOf(items[index].unique_id, items, "") != index)
      fail("the ProgramSpec has more than one {} {}", ops::reflection::typeName<Item>(),
           items[index].unique_id);
}

const ComputeHardwareConfig* computeOf(const KernelSpec& kernel) {
  return std::get_if<ComputeHardwareConfig>(&kernel.hw_config);
}

class Lowering {
public:
  Lowering(const ProgramSpec& spec, const tensix::Chip& chip)
      : spec(spec), chip(chip), kernelCores(spec.kernels.size()) {}

  Program run() {
    requireDistinct(spec.kernels);
    requireDistinct(spec.dataflow_buffers);
    requireDistinct(spec.semaphores);
    requireDistinct(spec.scratchpads);
    requireDistinct(spec.tensor_parameters);
    placeKernels();
    for (size_t index = 0; index < spec.kernels.size(); ++index)
      addKernel(spec.kernels[index], kernelCores[index]);
    for (const DataflowBufferSpec& buffer : spec.dataflow_buffers)
      addBuffer(buffer);
    for (const ScratchpadSpec& scratchpad : spec.scratchpads)
      addScratchpad(scratchpad);
    for (const auto& [name, cores, options] : spec.semaphores) {
      const std::string owner = "SemaphoreSpec " + name.describe();
      if (cores.empty())
        fail("{}: it has no 'target_nodes'", owner);
      program.semaphores.push_back({static_cast<uint32_t>(program.semaphores.size()),
                                    options.initial_value, placeOn(cores, program, chip, owner)});
    }
    for (size_t index = 0; index < spec.kernels.size(); ++index)
      declareBindings(program.kernels[index], spec.kernels[index], spec, program);
    return std::move(program);
  }

private:
  void placeKernels() {
    if (spec.work_units.empty())
      fail("the ProgramSpec has no WorkUnitSpec");
    CoreRangeSet taken;
    for (const auto& [name, kernels, cores] : spec.work_units) {
      const std::string owner = concat("WorkUnitSpec '", name, "'");
      if (kernels.empty())
        fail("{}: it has no kernels", owner);
      if (taken.intersects(cores))
        fail("{}: an earlier one has some of its cores", owner);
      taken = taken.merge(cores);
      for (const KernelSpecName& kernel : kernels) {
        CoreRangeSet& own = kernelCores[placeOf(kernel, spec.kernels, owner)];
        own = own.merge(cores);
      }
    }
  }

  void addKernel(const KernelSpec& described, const CoreRangeSet& cores) {
    const std::string owner = ownerOf(described);
    if (cores.empty())
      fail("{}: no WorkUnitSpec puts it on a core", owner);
    if (described.num_threads != 1)
      fail("{}: 'num_threads' must be 1 on {}", owner, chip.name);
    const auto* code = std::get_if<KernelSpec::SourceCode>(&described.source);
    const auto& [folders, defines, level] = described.compiler_options;
    Kernel kernel = kernelOf(code ? code->code : std::get<0>(described.source).string(),
                             code != nullptr, {folders.begin(), folders.end()}, owner);
    kernel.name = described.unique_id.get();
    kernel.defines = defines;
    kernel.nodes = placeOn(cores, program, chip, owner);
    if (const ComputeHardwareConfig* compute = computeOf(described)) {
      kernel.role = KernelRole::Compute;
      kernel.compute = {.fidelity = compute->fpu_math_fidelity,
                        .fp32Dst = compute->enable_32_bit_dest,
                        .fullSync = !compute->double_buffer_dest,
                        .approximate = compute->sfpu_precision_mode == Precision::Approximate};
      for (const auto& [name, mode] : compute->unpack_modes)
        if (std::ranges::count(described.dfb_bindings, name, &DFBBinding::dfb_spec_name) == 0)
          fail("{}: 'unpack_modes' has {}, which it does not bind", owner, name);
    } else if (const auto& config = std::get<0>(described.hw_config).config_1xx) {
      configure(kernel, *config);
    } else {
      throw Error(ErrorKind::Value, owner + ": its 'hw_config' names no processor",
                  "use create_reader_datamovement_config(), create_writer_datamovement_config() or "
                  "a ComputeHardwareConfig");
    }
    for (const DFBBinding& binding : described.dfb_bindings)
      placeOf(binding.dfb_spec_name, spec.dataflow_buffers, owner);
    program.kernels.push_back(std::move(kernel));
  }

  /// The cores of the kernels at one end of a buffer. `names` gets theirs.
  CoreRangeSet endOf(const DataflowBufferSpec& buffer, DFBEndpointType end, std::string& names,
                     const std::string& owner) const {
    CoreRangeSet cores;
    for (size_t index = 0; index < spec.kernels.size(); ++index) {
      for (const DFBBinding& binding : spec.kernels[index].dfb_bindings) {
        if (binding.dfb_spec_name != buffer.unique_id || binding.endpoint_type != end)
          continue;
        if (cores.intersects(kernelCores[index]) &&
            !buffer.advanced_options.allow_instance_multi_binding)
          fail("{}: it is bound more than once as {} on the same core", owner, end);
        cores = cores.merge(kernelCores[index]);
        names += (names.empty() ? "" : " or ") + spec.kernels[index].unique_id.get();
      }
    }
    return cores;
  }

  /// How the compute kernels that consume a buffer unpack it.
  std::set<bool> unpackChoices(const DataflowBufferSpec& buffer, const std::string& owner) const {
    std::set<bool> choices;
    for (const KernelSpec& kernel : spec.kernels) {
      const ComputeHardwareConfig* compute = computeOf(kernel);
      for (const DFBBinding& binding : kernel.dfb_bindings) {
        if (!compute || binding.dfb_spec_name != buffer.unique_id)
          continue;
        if (!buffer.data_format_metadata)
          fail("{}: a compute kernel binds it, so it needs 'data_format_metadata'", owner);
        if (binding.endpoint_type != DFBEndpointType::CONSUMER)
          continue;
        const auto mode = compute->unpack_modes.find(buffer.unique_id);
        const bool isGiven = mode != compute->unpack_modes.end();
        if (!isGiven && compute->enable_32_bit_dest &&
            buffer.data_format_metadata == DataFormat::Float32)
          fail("{}: it consumes the float32 of {} with a 32-bit DST, so 'unpack_modes' must choose "
               "between UnpackToSrc and UnpackToDest",
               ownerOf(kernel), buffer.unique_id);
        const bool direct = isGiven && mode->second == UnpackMode::UnpackToDest;
        if (direct && !compute->enable_32_bit_dest)
          fail("{}: UnpackToDest for {} needs 'enable_32_bit_dest'", ownerOf(kernel),
               buffer.unique_id);
        choices.insert(direct);
      }
    }
    return choices;
  }

  /// Buffers on different cores may have the same index.
  void add(CircularBufferSpec ring, const CoreRangeSet& cores, const std::string& owner) {
    while (coresOfIndex[ring.index].intersects(cores))
      ++ring.index;
    if (ring.index >= chip.circularBuffers)
      fail("{}: a core of {} can have only {} buffers and scratchpads", owner, chip.name,
           chip.circularBuffers);
    coresOfIndex[ring.index] = coresOfIndex[ring.index].merge(cores);
    ring.nodes = placeOn(cores, program, chip, owner);
    program.buffers.push_back(std::move(ring));
  }

  void addBuffer(const DataflowBufferSpec& buffer) {
    const std::string owner = "DataflowBufferSpec " + buffer.unique_id.describe();
    CircularBufferSpec ring =
        ringOf(0, buffer.unique_id.get(), buffer.data_format_metadata.value_or(DataFormat::UInt8),
               buffer.entry_size, buffer.num_entries, buffer.tile_format_metadata, owner);
    const CoreRangeSet producers = endOf(buffer, DFBEndpointType::PRODUCER, ring.producer, owner);
    const CoreRangeSet consumers = endOf(buffer, DFBEndpointType::CONSUMER, ring.consumer, owner);
    const CoreRangeSet cores = producers.merge(consumers);
    if (cores.empty())
      fail("{}: no kernel binds it", owner);
    for (const auto& [end, role] : {std::pair(&producers, "producer"), {&consumers, "consumer"}})
      if (const CoreRangeSet without = cores.subtract(*end); !without.empty())
        fail("{}: it has no {} on core {}", owner, role, without.ranges().front().start_coord);
    setUnpackToDst(ring, unpackChoices(buffer, owner), owner);

    if (buffer.borrowed_from)
      placeOf(*buffer.borrowed_from, spec.tensor_parameters, owner);
    for (const DFBSpecName& name : buffer.advanced_options.alias_with) {
      const size_t index = placeOf(name, spec.dataflow_buffers, owner);
      const DataflowBufferSpec& other = spec.dataflow_buffers[index];
      if (&other == &buffer ||
          std::ranges::count(other.advanced_options.alias_with, buffer.unique_id) == 0 ||
          uint64_t{other.entry_size} * other.num_entries != ring.bytes())
        fail("{}: its alias {} must be another buffer of as many bytes, and name it in turn", owner,
             name);
      if (index < program.buffers.size())
        ring.aliasOf = program.buffers[index].aliasOf.value_or(index);
    }
    add(std::move(ring), cores, owner);
  }

  void addScratchpad(const ScratchpadSpec& scratchpad) {
    const std::string owner = "ScratchpadSpec " + scratchpad.unique_id.describe();
    CoreRangeSet cores;
    for (size_t index = 0; index < spec.kernels.size(); ++index) {
      for (const ScratchpadBinding& binding : spec.kernels[index].scratchpad_bindings) {
        if (binding.scratchpad_spec_name != scratchpad.unique_id)
          continue;
        if (cores.intersects(kernelCores[index]))
          fail("{}: it is bound more than once on the same core", owner);
        cores = cores.merge(kernelCores[index]);
      }
    }
    if (cores.empty())
      fail("{}: no kernel binds it", owner);
    add(ringOf(0, scratchpad.unique_id.get(), DataFormat::UInt8,
               align(scratchpad.size_per_node, tensix::kL1Alignment), 1, std::nullopt, owner),
        cores, owner);
  }

  const ProgramSpec& spec;
  const tensix::Chip& chip;
  std::vector<CoreRangeSet> kernelCores;
  std::map<uint32_t, CoreRangeSet> coresOfIndex;
  Program program;
};

} // namespace

Program lower(const ProgramSpec& spec, const tensix::Chip& chip) {
  return Lowering(spec, chip).run();
}

} // namespace tw::metal
