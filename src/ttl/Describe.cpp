#include "ttl/Describe.h"

#include "ttl/ir/Barriers.h"
#include "ttl/ir/PipeGraph.h"
#include "ttl/ir/TTKernel.h"
#include "ttl/ir/Walk.h"

#include <llvm/ADT/TypeSwitch.h>

namespace tw::ttl {
namespace {

using namespace mlir;
using Action = BufferEffect::Action;

CircularBufferSpec& specOf(BufferOp buffer, Program& program) {
  BufferOp owner = buffer.getShares() ? lookupBuffer(buffer, buffer.getSharesAttr()) : buffer;
  if (!owner.getOverlay())
    return program.buffers[*buffer.getIndex()];
  const SmallVector<BufferOp> overlaid = overlaidBuffers(buffer->getParentOfType<ModuleOp>());
  return program.laterBuffers[llvm::find(overlaid, owner) - overlaid.begin()];
}

/// Metalium allocates the overlay as one page that all its indices share. Kernels lay the rings.
void addOverlaid(CircularBufferSpec spec, uint32_t overlayBytes, Program& program) {
  program.laterBuffers.push_back(spec);
  if (spec.index < program.buffers.size()) {
    program.buffers[spec.index].name += "/" + spec.name;
    return;
  }
  spec.name = "room for " + spec.name;
  spec.pagesPerBlock = spec.blocks = 1;
  spec.rawPageBytes = overlayBytes;
  if (program.laterBuffers.size() > 1)
    spec.aliasOf = program.laterBuffers.front().index;
  program.buffers.push_back(std::move(spec));
}

/// Notes which kernel pushes to each buffer and which pops, while the IR still says so.
void recordRoles(ModuleOp module, Program& program) {
  module.walk([&](Operation* op) {
    if (!isa<ttkernel::PushBackOp, ttkernel::PopFrontOp>(op))
      return;
    CircularBufferSpec& spec = specOf(ttkernel::declarationOf(op->getOperand(0)), program);
    (isa<ttkernel::PushBackOp>(op) ? spec.producer : spec.consumer) =
        op->getParentOfType<func::FuncOp>().getName();
  });
  for (CallOp call : collect<CallOp>(module)) {
    for (BufferOp buffer : module.getOps<BufferOp>()) {
      CircularBufferSpec& spec = specOf(buffer, program);
      for (const BufferEffect effect : effectsOn(call, buffer))
        if (effect.action == Action::Push || effect.action == Action::Pop)
          (effect.action == Action::Push ? spec.producer : spec.consumer) =
              call->getParentOfType<func::FuncOp>().getName();
    }
  }
}

/// The slot whose contents an op changes, or null.
Value slotWrittenBy(Operation* op) {
  return TypeSwitch<Operation*, Value>(op)
      .Case([](CopyOp copy) { return copy.getWrites() ? Value() : copy.getSlot(); })
      .Case<StoreOp, ReceiveOp, LocalCopyOp, WriteElementOp>(
          [](auto writer) { return writer.getSlot(); })
      .Default(Value());
}

bool mayWrite(CallOp call, BufferOp buffer) {
  const SmallVector<BufferEffect> effects = effectsOn(call, buffer);
  const auto reads = [](BufferEffect effect) { return effect.action >= Action::Wait; };
  return mayUse(call, buffer) && (effects.empty() || !llvm::all_of(effects, reads));
}

} // namespace

std::vector<TensorUse> describeTensors(ModuleOp module) {
  std::vector<TensorUse> uses;
  DenseMap<StringAttr, size_t> positions;
  for (TensorOp tensor : module.getOps<TensorOp>()) {
    uses.resize(std::max<size_t>(uses.size(), tensor.getPosition() + 1));
    uses[tensor.getPosition()] = {.name = tensor.getSymName().str(), .mayBeWritten = false};
    positions[tensor.getSymNameAttr()] = tensor.getPosition();
  }
  const auto named = [&](FlatSymbolRefAttr name) {
    if (const auto found = positions.find(name.getAttr()); found != positions.end())
      uses[found->second].mayBeWritten = true;
  };
  const auto behind = [&](BufferOp buffer) {
    if (const std::optional<ArrayRef<int64_t>> backing = buffer.getBacking())
      uses.at(backing->front()).mayBeWritten = true;
  };
  module.walk([&](Operation* op) {
    if (auto copy = dyn_cast<CopyOp>(op); copy && copy.getWrites())
      named(copy.getTensorAttr());
    if (auto receive = dyn_cast<ReceiveSliceOp>(op))
      named(receive.getTensorAttr());
    if (auto handle = dyn_cast<HandleOp>(op))
      named(handle.getTargetAttr());
    if (const Value slot = slotWrittenBy(op))
      behind(bufferOf(slot));
    if (auto call = dyn_cast<CallOp>(op))
      for (const BufferOp buffer : module.getOps<BufferOp>())
        if (mayWrite(call, buffer))
          behind(buffer);
  });
  return uses;
}

Program describeProgram(ModuleOp module) {
  const auto grid = module->getAttrOfType<DenseI64ArrayAttr>(attr::kGrid);
  Program program = {.name = module->getAttrOfType<StringAttr>(attr::kName).str(),
                     .location = sourceOf(module.getLoc()),
                     .grid = {static_cast<uint32_t>(grid[0]), static_cast<uint32_t>(grid[1])}};
  for (BufferOp buffer : physicalBuffers(module)) {
    CircularBufferSpec spec = {.index = static_cast<uint32_t>(*buffer.getIndex()),
                               .name = buffer.getSymName().str(),
                               .location = sourceOf(buffer.getLoc()),
                               .format = buffer.getType().getFormat(),
                               .pagesPerBlock = static_cast<uint32_t>(buffer.getType().getTiles()),
                               .blocks = static_cast<uint32_t>(buffer.getBlocks()),
                               .unpackToDst = buffer.getDirect(),
                               .tile = buffer.getType().getTile()};
    if (buffer.getRowBytes() || buffer.getPageBytes() != buffer.getType().getTileBytes())
      spec.rawPageBytes = static_cast<uint32_t>(buffer.getPageBytes());
    if (buffer.getOverlay())
      addOverlaid(std::move(spec), overlayBytes(module), program);
    else
      program.buffers.push_back(std::move(spec));
  }
  for (BufferOp buffer : module.getOps<BufferOp>()) {
    CircularBufferSpec& spec = specOf(buffer, program);
    if (const std::optional<ArrayRef<int64_t>> backing = buffer.getBacking())
      spec.backing = {static_cast<uint32_t>((*backing)[0]), static_cast<uint32_t>((*backing)[1])};
    if (buffer.getShares() && !buffer.getHidden())
      spec.name += "/" + buffer.getSymName().str();
  }
  const PipeGraph graph = PipeGraph::of(module);
  program.pipes = graph.pipes;
  program.mesh = graph.mesh;
  if (const auto tables = module->getAttrOfType<DenseI64ArrayAttr>(attr::kScratchTables))
    llvm::append_range(program.scratchTables, tables.asArrayRef());
  program.scratchBytes = (graph.scratchWords + program.scratchTables.size()) * sizeof(uint32_t);
  if (const auto semaphores = module->getAttrOfType<DenseI64ArrayAttr>(attr::kSemaphores))
    for (const auto [id, initial] : llvm::enumerate(semaphores.asArrayRef()))
      program.semaphores.push_back({static_cast<uint32_t>(id), static_cast<uint32_t>(initial)});
  recordRoles(module, program);
  for (func::FuncOp kernel : module.getOps<func::FuncOp>())
    if (roleOf(kernel) == KernelRole::Compute)
      program.compute = computeConfigOf(kernel);
  return program;
}

} // namespace tw::ttl
