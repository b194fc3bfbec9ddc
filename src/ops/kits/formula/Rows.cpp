#include "ops/kits/formula/Rows.h"

namespace tw::ops {
namespace {

constexpr uint32_t kStripElements = 256;
constexpr uint32_t kFirstPiece = 4; ///< The buffer with the first operand's piece of its row.

uint32_t widthOf(const Shape& shape) { return withRank(shape, 1).back(); }
uint32_t elementBytesOf(const Tensor& tensor) { return info(tensor.dtype()).elementBytes; }

/// A bit for each operand that is one row for many.
uint32_t broadcastAmong(const std::vector<Tensor>& operands, const Tensor& result) {
  uint32_t mask = 0;
  for (size_t index = 0; index < operands.size(); ++index)
    mask |= uint32_t{operands[index].pages() != result.pages()} << index;
  return mask;
}

/// From one row of a strip to the next, in elements.
uint32_t pitchOf(const std::vector<Tensor>& operands, const Tensor& result) {
  uint32_t narrowest = elementBytesOf(result);
  for (const Tensor& operand : operands)
    narrowest = std::min(narrowest, elementBytesOf(operand));
  const uint32_t whole = tensix::alignUp(widthOf(result.shape()),
                                         result.device()->chip().dramReadAlignment / narrowest);
  return broadcastAmong(operands, result) != 0 ? std::min(whole, kStripElements) : whole;
}

} // namespace

bool suitsRowsOf(const Shape& result, const Tensor& tensor) {
  const uint64_t elements = tensor.spec().elements();
  return tensor.layout() == Layout::RowMajor && widthOf(tensor.shape()) == widthOf(result) &&
         (elements == widthOf(result) || elements == TensorSpec{result}.elements());
}

uint64_t tilesOfRows(const std::vector<Tensor>& operands, const Tensor& result) {
  const uint32_t pitch = pitchOf(operands, result);
  return dividedUp(result.pages() * dividedUp(widthOf(result.shape()), pitch) * pitch,
                   kTileElements);
}

void moveOntoRows(Program& program, const std::vector<Tensor>& operands, const Tensor& result) {
  const uint32_t pitch = pitchOf(operands, result);
  const uint32_t broadcast = broadcastAmong(operands, result);
  for (CircularBufferSpec& buffer : program.buffers)
    buffer.reusesPages = false;
  for (uint32_t index = 0; index < operands.size(); ++index)
    if ((broadcast >> index & 1) != 0)
      program.buffers.push_back(byteBuffer(kFirstPiece + index, concat("piece_", index),
                                           uint64_t{pitch} * elementBytesOf(operands[index]), 1));

  for (Kernel& kernel : program.kernels) {
    if (kernel.role == KernelRole::Compute)
      continue;
    const bool reads = kernel.role == KernelRole::Reader;
    const std::vector<Tensor> tensors = reads ? operands : std::vector{result};
    Kernel mover = loadKernel(kernel.role, "formula/move_rows.cpp", tensors);
    mover.name = kernel.name;
    mover.compileTimeArgs = {reads, static_cast<uint32_t>(tensors.size()), reads ? broadcast : 0,
                             kFirstPiece};
    mover.commonRuntimeArgs = {static_cast<uint32_t>(result.pages()), widthOf(result.shape()),
                               pitch};
    mover.runtimeArgs = std::move(kernel.runtimeArgs);
    kernel = std::move(mover);
  }
}

} // namespace tw::ops
