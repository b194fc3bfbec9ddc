#include "ops/descriptors/ProgramDescriptor.h"

#include "ops/descriptors/Parts.h"

namespace tw::metal {
namespace {

uint32_t indexOf(const Buffer* buffer, std::span<const Tensor> tensors, const std::string& owner) {
  const auto found = std::ranges::find(tensors, buffer, &Tensor::buffer);
  if (found == tensors.end())
    throw Error(ErrorKind::Value,
                owner + ": it has the buffer of a tensor that the factory was not handed",
                "make it a member of tensor_args_t, so that a cached program gets its new address");
  return found - tensors.begin();
}

void append(KernelDescriptor& kernel, std::optional<CoreCoord> core, std::vector<uint32_t>& words,
            const KernelDescriptor::RTArgList& arguments) {
  for (const auto& [word, buffer] : arguments) {
    if (buffer)
      kernel.buffer_bindings.push_back({core, words.size(), buffer});
    words.push_back(word);
  }
}

Kernel& kernelAt(Program& program, size_t index) {
  if (index >= program.kernels.size())
    fail("there is no kernel {}: the descriptor has {}", index, program.kernels.size());
  return program.kernels[index];
}

} // namespace

void KernelDescriptor::emplace_runtime_args(CoreCoord core, const RTArgList& arguments) {
  append(*this, core, runtime_args.emplace_back(core, CoreRuntimeArgs()).second, arguments);
}

void KernelDescriptor::emplace_common_runtime_args(const RTArgList& arguments) {
  append(*this, std::nullopt, common_runtime_args, arguments);
}

std::vector<uint32_t>& GetRuntimeArgs(Program& program, size_t kernel, CoreCoord core) {
  Kernel& found = kernelAt(program, kernel);
  return found.runtimeArgs[nodeOf(core, found, program.grid)];
}

std::vector<uint32_t>& GetCommonRuntimeArgs(Program& program, size_t kernel) {
  return kernelAt(program, kernel).commonRuntimeArgs;
}

ProgramDescriptor::Bound::Bound(const ProgramDescriptor& descriptor,
                                std::span<const Tensor> tensors) {
  const tensix::Chip& chip = tensors.front().device()->chip();
  for (const Tensor& tensor : tensors)
    firstWithSameBuffer.push_back(indexOf(tensor.buffer(), tensors, ""));
  for (const KernelDescriptor& kernel : descriptor.kernels)
    addKernel(kernel, chip);
  for (size_t index = 0; index < descriptor.cbs.size(); ++index)
    addBuffers(index, descriptor, tensors);
  std::map<uint32_t, CoreRangeSet> taken;
  for (const auto& [id, type, cores, initial] : descriptor.semaphores) {
    const std::string owner = concat("SemaphoreDescriptor with id ", id);
    if (taken[id].intersects(cores))
      fail("{}: another has that id on the same cores", owner);
    taken[id] = taken[id].merge(cores);
    if (!cores.empty())
      whole.semaphores.push_back({id, initial, placeOn(cores, whole, chip, owner)});
  }
  for (size_t index = 0; index < descriptor.kernels.size(); ++index) // Now that the grid is known.
    addArguments(index, descriptor.kernels[index], tensors);
  if (program().kernels.empty())
    fail("the ProgramDescriptor has no kernel on any core");
}

void ProgramDescriptor::Bound::addKernel(const KernelDescriptor& described,
                                         const tensix::Chip& chip) {
  const std::string owner = concat("KernelDescriptor ", whole.kernels.size());
  Kernel kernel = kernelOf(described.kernel_source,
                           described.source_type == KernelDescriptor::SourceType::SOURCE_CODE,
                           described.compiler_include_paths, owner);
  if (std::ranges::count(whole.kernels, kernel.name, &Kernel::name) != 0)
    kernel.name += concat('_', whole.kernels.size());
  kernel.nodes = placeOn(described.core_ranges, whole, chip, owner);
  kernel.compileTimeArgs = described.compile_time_args;
  kernel.defines = {described.defines.begin(), described.defines.end()};
  kernel.namedCompileTimeArgs = {described.named_compile_time_args.begin(),
                                 described.named_compile_time_args.end()};
  if (const auto* compute = std::get_if<ComputeConfigDescriptor>(&described.config)) {
    kernel.role = KernelRole::Compute;
    kernel.compute = {.fidelity = compute->math_fidelity,
                      .fp32Dst = compute->fp32_dest_acc_en,
                      .fullSync = compute->dst_full_sync_en,
                      .approximate = compute->math_approx_mode,
                      .precisePack = compute->bfp8_pack_precise};
  } else if (const auto* own = std::get_if<DataMovementConfigDescriptor>(&described.config)) {
    configure(kernel, *own);
  } else {
    const bool reads = std::holds_alternative<ReaderConfigDescriptor>(described.config);
    configure(kernel, reads ? kReaderConfig : kWriterConfig);
  }
  whole.kernels.push_back(std::move(kernel));
}

void ProgramDescriptor::Bound::addArguments(size_t index, const KernelDescriptor& described,
                                            std::span<const Tensor> tensors) {
  const std::string owner = concat("KernelDescriptor ", index);
  Kernel& kernel = whole.kernels[index];
  kernel.commonRuntimeArgs = described.common_runtime_args;
  kernel.runtimeArgs.resize(whole.grid.size());
  for (const auto& [core, words] : described.runtime_args)
    if (!std::exchange(kernel.runtimeArgs[nodeOf(core, kernel, whole.grid)], words).empty())
      fail("{}: it has two lists of runtime arguments for core {}", owner, core);
  for (const auto& [core, place, buffer] : described.buffer_bindings) {
    const auto node = core ? std::optional(nodeOf(*core, kernel, whole.grid)) : std::nullopt;
    if (place >= (node ? kernel.runtimeArgs[*node] : kernel.commonRuntimeArgs).size())
      fail("{}: a buffer is bound to runtime argument {}, which is no longer there", owner, place);
    addresses.push_back({index, node, place, indexOf(buffer, tensors, owner)});
  }
}

void ProgramDescriptor::Bound::addBuffers(size_t index, const ProgramDescriptor& descriptor,
                                          std::span<const Tensor> tensors) {
  const std::string owner = concat("CBDescriptor ", index);
  const CBDescriptor& described = descriptor.cbs[index];
  if (described.core_ranges.empty()) // As is the second group of an even split.
    return;
  if (described.format_descriptors.empty())
    fail("{}: 'format_descriptors' is empty", owner);
  if (described.address_offset != 0 && !described.buffer)
    fail("{}: 'address_offset' needs a 'buffer'", owner);
  const auto first = static_cast<uint32_t>(whole.buffers.size());
  for (const auto& [number, format, pageBytes, tile] : described.format_descriptors) {
    if (pageBytes == 0 || described.total_size % pageBytes != 0)
      fail("{}: its {} bytes are not whole pages of {}", owner, described.total_size, pageBytes);
    CircularBufferSpec ring = ringOf(number, concat("c_", +number), format, pageBytes,
                                     described.total_size / pageBytes, tile, owner);
    ring.nodes = placeOn(described.core_ranges, whole, tensors.front().device()->chip(), owner);
    if (described.buffer)
      ring.backing = {indexOf(described.buffer, tensors, owner), described.address_offset};
    if (whole.buffers.size() != first)
      ring.aliasOf = first;
    std::set<bool> choices;
    for (const KernelDescriptor& kernel : descriptor.kernels)
      if (const auto* compute = std::get_if<ComputeConfigDescriptor>(&kernel.config);
          compute && kernel.core_ranges.intersects(described.core_ranges))
        choices.insert(number < compute->unpack_to_dest_mode.size() &&
                       compute->unpack_to_dest_mode[number] == UnpackToDestMode::UnpackToDestFp32);
    setUnpackToDst(ring, choices, owner);
    whole.buffers.push_back(std::move(ring));
  }
}

bool ProgramDescriptor::Bound::rebind(std::span<const Tensor> tensors) {
  for (size_t index = 0; index < tensors.size(); ++index)
    if (tensors[index].buffer() != tensors[firstWithSameBuffer[index]].buffer())
      return false;
  for (const auto& [index, node, place, tensor] : addresses) {
    Kernel& kernel = whole.kernels[index];
    std::vector<uint32_t>& words = node ? kernel.runtimeArgs[*node] : kernel.commonRuntimeArgs;
    if (place >= words.size())
      return false;
    words[place] = tensors[tensor].buffer()->address();
  }
  return true;
}

Program& ProgramDescriptor::Bound::program() {
  launched = whole;
  std::erase_if(launched.kernels, [](const Kernel& each) { return each.nodes.ranges.empty(); });
  return launched;
}

} // namespace tw::metal
