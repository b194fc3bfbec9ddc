// FinalizeDfbIndices: settles which buffers exist, and gives each its index.
//
// Two hidden buffers of one size and format share an index if the last use of the first comes
// before the first use of the second. Each is filled and drained within one run of statements, so
// it is empty outside that run even in a loop, and its pointers are at the start of a block. All
// spills of a kernel share one more buffer, or one for each size of tile.
//
// If that is not enough, the user's buffers that are never used are dropped, and those that one
// kernel provably leaves empty in the same way are shared too. The user's C++ counts in that proof
// only where its effects are declared, and move one block at a time.

#include "support/TileRules.h"
#include "ttl/ir/Barriers.h"
#include "ttl/transforms/Budget.h"
#include "ttl/transforms/Staging.h"

namespace tw::ttl {

#define GEN_PASS_DEF_FINALIZEDFBINDICES
#include <TransformsPasses.h.inc>

namespace {

using namespace mlir;

struct Lifetime {
  BufferOp buffer;
  unsigned begin = 0;
  unsigned end = 0;
};

/// Each op that reaches a buffer by its name, with that buffer, in order.
SmallVector<std::pair<Operation*, BufferOp>> usesOfBuffers(Operation* root, ModuleOp module) {
  SmallVector<std::pair<Operation*, BufferOp>> uses;
  for (Operation* op : collectAny<ReserveOp, WaitOp, PrintBufferOp, CallOp>(root)) {
    if (auto call = dyn_cast<CallOp>(op)) {
      for (const BufferOp buffer : module.getOps<BufferOp>())
        if (mayUse(call, buffer))
          uses.emplace_back(op, buffer);
    } else {
      uses.emplace_back(op, lookupBuffer(op, op->getAttrOfType<FlatSymbolRefAttr>("buffer")));
    }
  }
  return uses;
}

/// The blocks that a call leaves in a buffer, if that is known.
std::optional<int64_t> balanceOf(CallOp call, BufferOp buffer) {
  using Action = BufferEffect::Action;
  const SmallVector<BufferEffect> effects = effectsOn(call, buffer);
  if (call.getUnknownAccess() || (effects.empty() && mayUse(call, buffer)))
    return std::nullopt;
  int64_t balance = 0;
  for (const auto [action, tiles] : effects) {
    if (action != Action::Inspect && tiles != buffer.getType().getTiles())
      return std::nullopt;
    balance += (action == Action::Push) - (action == Action::Pop);
  }
  return balance;
}

/// The blocks that `block` leaves in a buffer, if every loop and branch in it leaves none.
std::optional<int64_t> balanceOf(Block& block, BufferOp buffer) {
  const auto name = FlatSymbolRefAttr::get(buffer.getSymNameAttr());
  int64_t balance = 0;
  for (Operation& op : block) {
    if (isa<PushOp, PopOp>(op) && !op.hasAttr("external") &&
        op.getOperand(0).getDefiningOp()->getAttr("buffer") == name)
      balance += isa<PushOp>(op) ? 1 : -1;
    if (auto call = dyn_cast<CallOp>(op)) {
      const std::optional<int64_t> left = balanceOf(call, buffer);
      if (!left)
        return std::nullopt;
      balance += *left;
    }
    for (Region& region : op.getRegions())
      if (!region.empty() && balanceOf(region.front(), buffer) != 0)
        return std::nullopt;
  }
  return balance;
}

void share(func::FuncOp kernel, function_ref<bool(BufferOp)> isCandidate) {
  const DenseMap<Operation*, unsigned> positions = numberOps(kernel);
  llvm::MapVector<Operation*, Lifetime> lifetimes; // In order of first use.
  for (const auto& [op, buffer] : usesOfBuffers(kernel, kernel->getParentOfType<ModuleOp>())) {
    if (!isCandidate(buffer))
      continue;
    Lifetime& lifetime = lifetimes.try_emplace(buffer, buffer, positions.at(op)).first->second;
    lifetime.end = std::max(lifetime.end, positions.at(op));
    for (Operation* user : op->getUsers())
      lifetime.end = std::max(lifetime.end, positions.at(user));
  }

  SmallVector<Lifetime*> kept;
  for (auto& [op, lifetime] : lifetimes) {
    BufferOp buffer = lifetime.buffer;
    buffer.removeSharesAttr();
    auto* host = llvm::find_if(kept, [&](Lifetime* other) {
      return other->end < lifetime.begin && other->buffer.getType() == buffer.getType() &&
             other->buffer.getBlocks() == buffer.getBlocks() &&
             other->buffer.getDirect() == buffer.getDirect();
    });
    if (host == kept.end()) {
      kept.push_back(&lifetime);
      continue;
    }
    (*host)->end = lifetime.end;
    buffer.setShares((*host)->buffer.getSymName());
  }
}

/// The size of the tiles that a spill's program gives. One that only goes on in DST stores none,
/// and is known by what it loads.
TileShape tileOf(TileSpillOp spill) {
  Operation* compute = spill->getParentOp();
  if (SmallVector<TileStoreOp> stores = collect<TileStoreOp>(compute); !stores.empty())
    return stores.front().getSlot().getType().getTile();
  if (SmallVector<TileMatmulOp> products = collect<TileMatmulOp>(compute); !products.empty())
    return productOf(products[0].getLhs().getType().getTile(),
                     products[0].getRhs().getType().getTile(), products[0].getTransposeRhs());
  for (Operation* load : collectAny<TileLoadOp, TileFpuOp, TileExtractOp, TileTransposeOp>(compute))
    if (const TileShape tile = cast<SlotType>(load->getOperand(0).getType()).getTile();
        !tile.isFull())
      return tile;
  return {};
}

void addSpillBuffer(func::FuncOp kernel, MutableArrayRef<TileSpillOp> spills) {
  int64_t pages = 0;
  for (TileSpillOp spill : spills)
    pages = std::max(pages, static_cast<int64_t>(spill.getPage()) + 1);
  // Integers must pass as raw bits, and floats then may as well.
  const bool integers = llvm::any_of(spills, [](TileSpillOp spill) {
    return spill.getTile().getDefiningOp()->hasAttr(attr::kIntegers);
  });
  const DataFormat bits = computeConfigOf(kernel).fp32Dst ? DataFormat::Int32 : DataFormat::UInt16;
  const DataFormat format = integers ? bits : dstFormat(kernel);
  BufferOp buffer = createHiddenBuffer(
      kernel, unnamed(spills[0].getLoc()),
      SlotType::get(kernel.getContext(), {1, pages}, format, tileOf(spills[0])), 1, "spill");
  buffer.setDirect(computeConfigOf(kernel).fp32Dst);
  for (const TileSpillOp spill : spills)
    cast<ComputeOp>(spill->getParentOp()).setSpillBuffer(buffer.getSymName());
}

void addSpillBuffers(func::FuncOp kernel) {
  llvm::MapVector<std::pair<int, int>, SmallVector<TileSpillOp>> byTile;
  for (const TileSpillOp spill : collect<TileSpillOp>(kernel)) {
    const TileShape tile = tileOf(spill);
    byTile[{tile.height, tile.width}].push_back(spill);
  }
  for (auto& [tile, spills] : byTile)
    addSpillBuffer(kernel, spills);
}

void shareUserBuffers(ModuleOp module, bool dropUnused) {
  DenseMap<Operation*, llvm::SmallSetVector<Operation*, 2>> kernelsOf;
  for (const auto& [op, buffer] : usesOfBuffers(module, module))
    kernelsOf[buffer].insert(op->getParentOfType<func::FuncOp>());
  const SmallVector<BarrierOp> barriers = collect<BarrierOp>(module);
  for (BufferOp buffer : physicalBuffers(module)) {
    if (!dropUnused || buffer.getHidden() || kernelsOf.contains(buffer))
      continue;
    for (BarrierOp barrier : barriers) {
      SmallVector<Attribute> names(barrier.getBuffers().getValue());
      llvm::erase(names, FlatSymbolRefAttr::get(buffer.getSymNameAttr()));
      barrier.setBuffersAttr(ArrayAttr::get(module.getContext(), names));
    }
    buffer.erase();
  }
  forEachKernel(module, [&](func::FuncOp kernel) {
    if (roleOf(kernel) != KernelRole::Compute)
      return;
    share(kernel, [&](BufferOp buffer) {
      if (llvm::any_of(barriers, [&](BarrierOp barrier) { return empties(barrier, buffer); }))
        return false;
      return buffer.getHidden() || (kernelsOf[buffer].size() == 1 && !buffer.getBacking() &&
                                    balanceOf(kernel.front(), buffer) == 0);
    });
  });
}

struct FinalizeDfbIndices : impl::FinalizeDfbIndicesBase<FinalizeDfbIndices> {
  using FinalizeDfbIndicesBase::FinalizeDfbIndicesBase;

  void runOnOperation() override {
    ModuleOp module = getOperation();
    forEachKernel(module, [](func::FuncOp kernel) {
      share(kernel, [](BufferOp buffer) { return buffer.getHidden(); });
      addSpillBuffers(kernel);
    });
    const SmallVector<BufferOp> buffers = physicalBuffers(module);
    const bool tooMany = buffers.size() > limitOf(module, attr::kBufferLimit);
    const uint64_t bytes =
        llvm::sum_of(llvm::map_range(buffers, [](BufferOp buffer) { return buffer.getBytes(); }));
    if (reuseUserBuffers && (tooMany || bytes > bytesFor(module, budget)))
      shareUserBuffers(module, tooMany);

    for (auto [index, buffer] : llvm::enumerate(physicalBuffers(getOperation())))
      buffer.setIndex(index);
    for (BufferOp buffer : getOperation().getOps<BufferOp>())
      if (buffer.getShares())
        buffer.setIndex(lookupBuffer(buffer, buffer.getSharesAttr()).getIndex());
  }
};

} // namespace
} // namespace tw::ttl
