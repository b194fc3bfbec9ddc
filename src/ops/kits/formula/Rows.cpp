#include "ops/kits/formula/Rows.h"

namespace tw::ops {
namespace {

uint32_t widthOf(const Tensor& tensor) { return withRank(tensor.shape(), 1).back(); }
uint32_t elementBytesOf(const Tensor& tensor) { return info(tensor.dtype()).elementBytes; }

/// From one row to the next, in elements.
uint32_t pitchOf(const std::vector<Tensor>& operands, const Tensor& result) {
  uint32_t narrowest = elementBytesOf(result);
  for (const Tensor& operand : operands)
    narrowest = std::min(narrowest, elementBytesOf(operand));
  return tensix::alignUp(widthOf(result), result.device()->chip().dramReadAlignment / narrowest);
}

} // namespace

uint64_t tilesOfRows(const std::vector<Tensor>& operands, const Tensor& result) {
  return dividedUp(result.pages() * pitchOf(operands, result), kTileElements);
}

void moveOntoRows(Program& program, const std::vector<Tensor>& operands, const Tensor& result) {
  for (CircularBufferSpec& buffer : program.buffers)
    buffer.reusesPages = false;
  for (Kernel& kernel : program.kernels) {
    if (kernel.role == KernelRole::Compute)
      continue;
    const std::vector<Tensor> tensors = kernel.role == KernelRole::Reader ? operands : std::vector{result};
    Kernel mover = loadKernel(kernel.role, "formula/move_rows.cpp", tensors);
    mover.name = kernel.name;
    mover.compileTimeArgs = {kernel.role == KernelRole::Reader, static_cast<uint32_t>(tensors.size())};
    mover.commonRuntimeArgs = {static_cast<uint32_t>(result.pages()), widthOf(result),
                               pitchOf(operands, result)};
    mover.runtimeArgs = std::move(kernel.runtimeArgs);
    kernel = std::move(mover);
  }
}

} // namespace tw::ops
