#include "tensix/chip/L1Layout.h"

#include "tensix/chip/Allocator.h"
#include "tilewright/packet.h"

namespace tw::tensix {
namespace {

[[noreturn]] void refuse(const SourceLocation& location, std::string message) {
  throw Error({.kind = ErrorKind::Value, .location = location, .message = std::move(message)});
}

void checkCounts(const Chip& chip, const Program& program) {
  for (const SemaphoreSpec& semaphore : program.semaphores)
    if (semaphore.id >= kSemaphoresPerCore)
      refuse(program.location, concat("there is no semaphore ", semaphore.id,
                                      ": a program can have at most ", kSemaphoresPerCore));
  for (const CircularBufferSpec& spec : program.buffers) {
    if (spec.index >= chip.circularBuffers)
      refuse(spec.location, concat("'", spec.name, "' has index ", spec.index, ", but ", chip.name,
                                   " has ", chip.circularBuffers, " circular buffers"));
    if (spec.pages() == 0)
      refuse(spec.location, concat("'", spec.name, "' has no room for a page"));
  }
}

/// Usually far more than the longest list, so that a read past its end is known for what it is.
uint32_t roomForArguments(const Program& program) {
  constexpr size_t kUsualWords = 1024;
  size_t longest = 0;
  for (const Kernel& kernel : program.kernels) {
    const size_t common =
        kernel.tensors.size() + (program.scratchBytes != 0) + kernel.commonRuntimeArgs.size();
    size_t own = 0;
    for (const std::vector<uint32_t>& words : kernel.runtimeArgs)
      own = std::max(own, words.size());
    if (own + common > kMostRuntimeArguments)
      refuse(program.location, concat("kernel '", kernel.name, "' has ", own + common,
                                      " runtime arguments with the common ones, and the most is ",
                                      kMostRuntimeArguments));
    longest = std::max({longest, own, common});
  }
  return alignUp(longest + 1, kUsualWords) * sizeof(uint32_t);
}

/// The bytes that each entry allocates: those of the largest ring that shares them.
std::vector<uint64_t> allocations(const Chip& chip, const Program& program) {
  std::vector<uint64_t> sizes(program.buffers.size());
  for (size_t i = 0; i < sizes.size(); ++i) {
    const CircularBufferSpec& spec = program.buffers[i];
    uint64_t& size = sizes[spec.aliasOf.value_or(i)];
    if (!spec.backing)
      size = std::max<uint64_t>(size, alignUp(spec.bytes(), chip.dramReadAlignment));
  }
  return sizes;
}

} // namespace

L1Layout::L1Layout(const Chip& chip, const Program& program, std::span<Buffer* const> tensors,
                   uint32_t tensorsBegin)
    : buffersBegin(chip.l1Base), buffersEnd(chip.l1Base), tensorsBegin(tensorsBegin),
      scratchBytes(program.scratchBytes),
      signalBytes(scratchBytes - program.scratchTables.size() * sizeof(uint32_t)),
      argumentBytes(roomForArguments(program)) {
  checkCounts(chip, program);
  const std::vector<uint64_t> sizes = allocations(chip, program);
  std::vector<uint64_t> ends(program.grid.size(), buffersBegin); // By node.
  for (size_t i = 0; i < sizes.size(); ++i) {
    const CircularBufferSpec& spec = program.buffers[i];
    if (spec.backing || spec.aliasOf) {
      places.push_back(spec.backing ? placeOnTensor(spec, tensors) : places[*spec.aliasOf]);
      continue;
    }
    const auto has = [&](uint32_t node) {
      return spec.nodes.contains(node % program.grid.x, node / program.grid.x);
    };
    uint64_t address = buffersBegin;
    for (uint32_t node = 0; node < ends.size(); ++node)
      address = std::max(address, has(node) ? ends[node] : 0);
    for (uint32_t node = 0; node < ends.size(); ++node)
      ends[node] = has(node) ? address + sizes[i] : ends[node];
    places.emplace_back(address, address + sizes[i]);
  }

  const uint64_t end = std::ranges::max(ends);
  if (end + program.scratchBytes > tensorsBegin) {
    Diagnostic error = {.kind = ErrorKind::Value,
                        .location = program.location,
                        .message = concat("the buffers of '", program.name, "' need ",
                                          end + program.scratchBytes - buffersBegin,
                                          " bytes of L1, but only ", tensorsBegin - buffersBegin,
                                          " are free; L1 tensors take ",
                                          chip.l1Bytes - tensorsBegin, " on every node"),
                        .hint = "use smaller or fewer blocks, or move tensors to DRAM"};
    for (const CircularBufferSpec& spec : program.buffers)
      error.notes.push_back({spec.location, concat("'", spec.name, "': ", spec.bytes(), " bytes")});
    throw Error(std::move(error));
  }
  buffersEnd = end;
}

uint32_t L1Layout::headerPoolAddress(KernelRole role) const {
  return argumentsAddress(KernelRole::Compute, true) -
         (static_cast<uint32_t>(role) + 1) * abi::kHeaderPoolBytes;
}

std::pair<uint32_t, uint32_t> L1Layout::placeOnTensor(const CircularBufferSpec& spec,
                                                      std::span<Buffer* const> tensors) {
  const Buffer* tensor = tensors[spec.backing->tensor];
  if (tensor->space() != MemorySpace::L1 ||
      spec.backing->offset + spec.bytes() > tensor->bankBytes())
    refuse(spec.location, concat("the ", spec.bytes(), " bytes of '", spec.name, "' at offset ",
                                 spec.backing->offset, " do not lie within a shard of its tensor"));
  backingTensors.push_back(tensor);
  return {tensor->address() + spec.backing->offset, tensor->address() + tensor->bankBytes()};
}

} // namespace tw::tensix
