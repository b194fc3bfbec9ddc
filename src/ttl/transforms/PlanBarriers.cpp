// PlanBarriers: checks resets and reconfigurations, and lets buffers of different phases share
// memory and indices.
//
//   ttl.buffer @a {index = 0}           ttl.buffer @a {index = 0, overlay = 0}
//   ttl.buffer @b {index = 1}           ttl.buffer @b {index = 0, overlay = 0}
//                                       ttl.barrier 0 {installs = [@a]}
//   ... uses @a ...               =>    ... uses @a ...
//   ttl.barrier 1 {reconfigures}        ttl.barrier 1 {installs = [@b], reconfigures}
//   ... uses @b ...                     ... uses @b ...
//
// Two buffers may overlap if no phase needs both (Phases.h). They may also have one index if their
// pages are alike, since a kernel is compiled with the format of each index.

#include "device/ttl/layout.h"
#include "support/Text.h"
#include "ttl/ir/PipeGraph.h"
#include "ttl/transforms/Passes.h"
#include "ttl/transforms/Phases.h"

namespace tw::ttl {

#define GEN_PASS_DEF_PLANBARRIERS
#include <TransformsPasses.h.inc>

namespace {

using namespace mlir;

LogicalResult requireInEveryKernel(ModuleOp module, ArrayRef<BarrierOp> barriers) {
  std::map<Phase, std::pair<BarrierOp, std::set<KernelRole>>> callers;
  for (BarrierOp barrier : barriers) {
    if (barrier.getId() == 0 || barrier.getId() > INT32_MAX)
      return barrier.emitOpError("needs a positive id of 32 bits");
    auto& [first, roles] = callers[barrier.getId()];
    first = first ? first : barrier;
    roles.insert(roleOf(barrier->getParentOfType<func::FuncOp>()));
    const auto differs = [&](BufferOp each) {
      return empties(barrier, each) != empties(first, each);
    };
    if (llvm::any_of(module.getOps<BufferOp>(), differs)) {
      InFlightDiagnostic error =
          emitError(barrier.getLoc(), "two calls with one ttl.DFBReset name different buffers");
      error.attachNote(first.getLoc()) << "the other call is here";
      attachHint(error) << "make a ttl.DFBReset for each set of buffers";
      return error;
    }
  }
  for (auto& [barrier, roles] : llvm::make_second_range(callers)) {
    std::string lacking = roles.size() < 3 ? "the operation has fewer kernels" : "";
    for (func::FuncOp kernel : module.getOps<func::FuncOp>())
      if (collectIf(kernel, [id = barrier.getId()](Operation* op) {
            return isa<BarrierOp>(op) && cast<BarrierOp>(op).getId() == id;
          }).empty())
        lacking = concat("'", kernel.getName().str(), "' never comes to it");
    if (lacking.empty())
      continue;
    InFlightDiagnostic error = emitError(barrier.getLoc());
    error << "this " << nounFor(barrier)
          << " waits for one compute kernel and two data-movement kernels, and " << lacking;
    attachHint(error) << "make the same call in all three";
    return error;
  }
  return success();
}

LogicalResult requireOneOrder(const Phases& phases) {
  for (auto [phase, barrier] : phases.barriers())
    if (!phases.reachable().contains(phase))
      return emitError(barrier.getLoc())
             << "the kernels cannot meet at this " << nounFor(barrier)
             << ": they make their resets and reconfigurations in different orders";
  return success();
}

/// Whether `user` can run after `barrier` with the block from before it.
bool follows(Operation* user, BarrierOp barrier, Operation* acquire,
             const DenseMap<Operation*, unsigned>& positions) {
  for (Operation* outer = barrier; outer->getBlock() != acquire->getBlock();)
    if (outer = outer->getParentOp(); isa<scf::ForOp>(outer) && outer->isAncestor(user))
      return true;
  return positions.at(user) > positions.at(barrier) &&
         !insideMutuallyExclusiveRegions(user, barrier);
}

LogicalResult requireNoneHeld(func::FuncOp kernel) {
  const DenseMap<Operation*, unsigned> positions = numberOps(kernel);
  const SmallVector<BarrierOp> barriers = collect<BarrierOp>(kernel);
  for (Operation* acquire : collectAny<ReserveOp, WaitOp>(kernel)) {
    BufferOp buffer = bufferOf(acquire->getResult(0));
    for (const BarrierOp barrier : barriers) {
      if (positions.at(barrier) < positions.at(acquire) || !empties(barrier, buffer) ||
          !acquire->getBlock()->findAncestorOpInBlock(*barrier) ||
          llvm::none_of(acquire->getUsers(), [&](Operation* user) {
            return follows(user, barrier, acquire, positions);
          }))
        continue;
      InFlightDiagnostic error = emitError(barrier->getLoc());
      error << "'" << buffer.getSymName() << "' is reset while this kernel holds one of its blocks";
      error.attachNote(acquire->getLoc()) << "the block is acquired here";
      attachHint(error) << "release the block first, or leave its buffer out of the reset";
      return error;
    }
  }
  return success();
}

LogicalResult requireReachable(const Tenure& tenure, const Phases& phases) {
  BufferOp buffer = tenure.buffer;
  const auto capacity = static_cast<int64_t>(buffer.getBlocks()) * buffer.getType().getTiles();
  for (const auto [phase, pages] : tenure.pages) {
    if ((pages >= 0 || buffer.getBacking()) && pages <= capacity)
      continue;
    const BarrierOp barrier = phases.barriers().at(phase);
    InFlightDiagnostic error = emitError(barrier->getLoc());
    error << "not every kernel can come to this " << nounFor(barrier) << ": before it, "
          << counted(std::abs(pages), "more tile") << " of '" << buffer.getSymName() << "' "
          << (std::abs(pages) == 1 ? "is " : "are ")
          << (pages < 0 ? "popped than pushed"
                        : concat("pushed than popped, and it holds ", capacity));
    error.attachNote(buffer.getLoc()) << "the buffer is made here";
    attachHint(error) << "no kernel goes on until all three have arrived";
    return error;
  }
  return success();
}

bool meet(const Tenure& a, const Tenure& b) {
  return llvm::any_of(a.resident, [&](Phase phase) { return b.resident.contains(phase); });
}

/// First fit, the largest first.
void placeInOverlay(SmallVector<Tenure*> members) {
  llvm::sort(members, [](Tenure* a, Tenure* b) {
    return std::pair(a->buffer.getBytes(), b) > std::pair(b->buffer.getBytes(), a);
  });
  std::multimap<uint64_t, Tenure*> placed;
  for (Tenure* member : members) {
    uint64_t offset = 0;
    for (const auto [begin, other] : placed)
      if (begin < offset + bytesInOverlay(member->buffer) && meet(*member, *other))
        offset = std::max(offset, begin + bytesInOverlay(other->buffer));
    member->buffer.setOverlay(offset);
    placed.emplace(offset, member);
  }
}

/// The tenants of each index.
SmallVector<SmallVector<Tenure*>> shareIndices(MutableArrayRef<Tenure> tenures) {
  const auto pageOf = [](BufferOp buffer) {
    return std::tuple(buffer.getType().getFormat(), buffer.getType().getTile(),
                      buffer.getPageBytes(), buffer.getDirect());
  };
  SmallVector<SmallVector<Tenure*>> indices;
  for (Tenure& tenure : tenures) {
    auto* tenants = llvm::find_if(indices, [&](ArrayRef<Tenure*> others) {
      return tenure.buffer.getOverlay() && llvm::all_of(others, [&](Tenure* other) {
               return other->buffer.getOverlay() && !meet(tenure, *other) &&
                      pageOf(other->buffer) == pageOf(tenure.buffer);
             });
    });
    (tenants == indices.end() ? indices.emplace_back() : *tenants).push_back(&tenure);
  }
  return indices;
}

struct PlanBarriers : impl::PlanBarriersBase<PlanBarriers> {
  using PlanBarriersBase::PlanBarriersBase;

  /// Leaves no overlay unless it saves memory or indices.
  void allocate(MutableArrayRef<Tenure> tenures, const Phases& phases) {
    SmallVector<Tenure*> members;
    uint64_t apart = 0;
    for (Tenure& tenure : tenures) {
      if (!reuse || tenure.buffer.getBacking() || tenure.resident.empty() ||
          tenure.resident.size() > phases.barriers().size())
        continue;
      members.push_back(&tenure);
      apart += bytesInOverlay(tenure.buffer);
    }
    placeInOverlay(members);
    indices = shareIndices(tenures);
    if (indices.size() == tenures.size() && overlayBytes(getOperation()) == apart)
      for (Tenure* member : members)
        member->buffer.removeOverlayAttr();
    for (const auto [index, tenants] : llvm::enumerate(indices))
      for (Tenure* tenant : tenants)
        tenant->buffer.setIndex(index);
    for (BufferOp buffer : getOperation().getOps<BufferOp>())
      if (buffer.getShares())
        buffer.setIndex(lookupBuffer(buffer, buffer.getSharesAttr()).getIndex());
  }

  void fillIn(BarrierOp barrier) const {
    const Phase phase = barrier.getId();
    const auto nameOf = [](Tenure* tenant) {
      return FlatSymbolRefAttr::get(tenant->buffer.getSymNameAttr());
    };
    SmallVector<Attribute> emptied;
    SmallVector<Attribute> installed;
    for (const ArrayRef<Tenure*> tenants : indices) {
      const auto* next =
          llvm::find_if(tenants, [&](Tenure* each) { return each->resident.contains(phase); });
      const bool isOverlaid = tenants.front()->buffer.getOverlay().has_value();
      if (next != tenants.end() && isOverlaid && (phase == 0 || (*next)->installed.contains(phase)))
        installed.push_back(nameOf(*next));
      // The engines' start-up takes the page size of an index, however late its first tenant comes.
      if (next == tenants.end() && isOverlaid && phase == 0)
        installed.insert(installed.begin(), nameOf(tenants.front()));
      for (Tenure* tenant : tenants)
        if (tenant->emptied.contains(phase))
          emptied.push_back(nameOf(tenant));
    }
    Builder builder(barrier);
    barrier.setSpares(false);
    barrier.setBuffersAttr(builder.getArrayAttr(emptied));
    barrier.setInstallsAttr(builder.getArrayAttr(installed));
  }

  LogicalResult run(ModuleOp module, ArrayRef<BarrierOp> barriers) {
    if (failed(requireInEveryKernel(module, barriers)) ||
        llvm::any_of(module.getOps<func::FuncOp>(),
                     [](func::FuncOp kernel) { return failed(requireNoneHeld(kernel)); }))
      return failure();
    const Phases phases(module);
    if (failed(requireOneOrder(phases)))
      return failure();
    std::vector<Tenure> tenures;
    for (const BufferOp buffer : physicalBuffers(module))
      if (failed(requireReachable(tenures.emplace_back(phases.tenureOf(buffer)), phases)))
        return failure();
    allocate(tenures, phases);

    if (!overlaidBuffers(module).empty()) {
      forEachKernel(module, [](func::FuncOp kernel) {
        auto top = OpBuilder::atBlockBegin(&kernel.front());
        BarrierOp::create(top, kernel.getLoc(), TypeRange(), ValueRange(),
                          top.getNamedAttr("id", top.getI64IntegerAttr(0)));
      });
    }
    PipeGraph graph = PipeGraph::of(module);
    for (BarrierOp barrier : collect<BarrierOp>(module)) {
      fillIn(barrier);
      barrier.setWord(graph.scratchWords);
    }
    graph.scratchWords += ttlang::kBarrierWords;
    graph.attachTo(module);
    return success();
  }

  void runOnOperation() override {
    const SmallVector<BarrierOp> barriers = collect<BarrierOp>(getOperation());
    if (!barriers.empty() && failed(run(getOperation(), barriers)))
      signalPassFailure();
  }

  SmallVector<SmallVector<Tenure*>> indices;
};

} // namespace
} // namespace tw::ttl
