// Copies that keep a tensor's shape and layout, and the moves that free what they leave behind.

#include "ops/Operation.h"
#include "ops/kits/gather/Rearrange.h"
#include "ops/kits/gather/Retile.h"

namespace tw::ops {
namespace {

Tensor cloned(const Tensor& input, const std::optional<ComputeKernelConfig>&,
              const Output& output) {
  if (input.layout() == Layout::RowMajor && output.dtype.value_or(input.dtype()) != input.dtype())
    warnCard("it converts the type only of a tiled tensor");
  else if (output.memory_config &&
           output.memory_config->isSharded() != input.memoryConfig().isSharded())
    warnCard("it does not clone between sharded and interleaved memory",
             "use ttnn.to_memory_config");
  return clone(input, output);
}

Tensor copyInto(const Tensor& source, const Tensor& target, const Output&) {
  requireShape("input_b", target, source.shape());
  requireLayout("input_b", target, source.layout());
  return deliver(source, {.output_tensor = target});
}

/// Whether the tensor would come to lie where it does if it were freed and allocated again, given
/// that no other free range would be chosen.
bool touchesWhatIsAbove(const Tensor& tensor) {
  const tensix::Buffer& buffer = *tensor.buffer();
  const tensix::Chip& chip = tensor.device()->chip();
  const uint32_t end =
      buffer.address() + tensix::alignUp(buffer.bankBytes(), chip.dramReadAlignment);
  return end == chip.l1Bytes || buffer.device()->tensorAt(tensix::MemorySpace::L1, end);
}

std::optional<Tensor> roomAbove(const Tensor& tensor) {
  try {
    Tensor room(tensor.spec(), tensor.device(), tensor.memoryConfig());
    if (room.buffer()->address() > tensor.buffer()->address())
      return room;
  } catch (const Error&) {
    return std::nullopt; // L1 cannot hold it twice.
  }
  return std::nullopt;
}

/// Tensors in L1 are allocated from the top, so a move gathers the free memory at the bottom.
Tensor move(const Tensor& input, const Output& output) {
  if (!input.cameAlone || output.output_tensor)
    return clone(input, output);
  const MemoryConfig& own = input.memoryConfig();
  Output placed = output;
  if (own.space == tensix::MemorySpace::L1 && !output.dtype &&
      input.liesIn(output.memory_config.value_or(own))) {
    placed = {.memory_config = own, .output_tensor = roomAbove(input)};
    if (!placed.output_tensor && (input.pages() == 0 || touchesWhatIsAbove(input)))
      return input.movedOut();
    if (!placed.output_tensor) { // The new place overlaps the old.
      const Tensor parked = clone(input, inDram());
      input.deallocate();
      return clone(parked, placed);
    }
  }
  Tensor result = clone(input, placed);
  input.deallocate();
  return result;
}

void registerAll() {
  register_operation(
      "ttnn.clone", "A copy of a tensor, in memory of its own.",
      {overload(cloned,
                {"input_tensor|input", kKeywordsOnly, {"compute_kernel_config", std::nullopt}})},
      kTakesAnyTiles);
  const Overload into = overload(copyInto, {"input_a", "input_b"});
  register_operation("ttnn.copy", "Writes `input_a` into `input_b`, in that one's type.", {into},
                     kTakesAnyTiles);
  register_operation("ttnn.assign", "`copy` with two tensors, and `clone` with one.",
                     {into, overload(clone, {"input_tensor"})}, kTakesAnyTiles);
  const char* const moves = "Allocates a tensor anew, which closes a gap in its memory. The input "
                            "is deallocated, unless another tensor shares its memory.";
  register_operation("ttnn.move", moves, {overload(move, {"input_tensor"})}, kTakesAnyTiles);
  register_operation("ttnn.reallocate", moves,
                     {overload(move, {"tensor|input_tensor", "memory_config"})}, kTakesAnyTiles);
}

const Registration kRegistration(registerAll);

} // namespace
} // namespace tw::ops
