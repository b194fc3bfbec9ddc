// PlanPipes: checks that each pipe's sends and receives agree, and gives it what it needs to run.
//
//   ttl.pipe 0 from ...                ttl.pipe 0 from ... {mailbox = 8, semaphores = [0]}
//   ttl.receive %s from %id       =>   ttl.receive %s from %id {semaphore = 0}
//
// Receives of one kernel share a semaphore if one is awaited before the other is posted.

#include "ttl/ir/PipeGraph.h"
#include "ttl/transforms/Lifetimes.h"

#include "support/Text.h"

namespace tw::ttl {

#define GEN_PASS_DEF_PLANPIPES
#include <TransformsPasses.h.inc>

using namespace mlir;

namespace {

/// As many as a post can name.
constexpr uint32_t kMostSemaphores = 1U << (32 - ttlang::kPostSemaphoreShift);

std::string describe(const PipeSpec& pipe) {
  const auto& [first, last] = pipe.destinations;
  return concat("the pipe from ", shapeText(pipe.source), " to ", shapeText(first),
                first == last ? "" : " through " + shapeText(last));
}

ArrayRef<int64_t> candidatesOf(Operation* end) {
  return end->getAttrOfType<DenseI64ArrayAttr>("candidates");
}

/// What must be equal at both ends, in words.
std::string payloadOf(Operation* end) {
  BufferOp buffer = bufferOf(end->getOperand(0));
  const auto bytes = end->getAttrOfType<IntegerAttr>("bytes");
  return concat(bytes ? bytes.getInt() : buffer.getBlockBytes(), " bytes of ",
                info(buffer.getType().getFormat()).name);
}

struct PlanPipes : impl::PlanPipesBase<PlanPipes> {
  using PlanPipesBase::PlanPipesBase;

  LogicalResult checkEnds(size_t id, ArrayRef<Operation*> ends) {
    const PipeSpec& pipe = graph.pipes[id];
    for (Operation* end : ends) {
      if (payloadOf(end) != payloadOf(ends[0])) {
        InFlightDiagnostic error = emitError(end->getLoc());
        error << describe(pipe) << " carries " << payloadOf(end) << " here";
        error.attachNote(ends[0]->getLoc()) << "but " << payloadOf(ends[0]) << " here";
        attachHint(error) << "use blocks of one size and type, or a PipeNet for each";
        return error;
      }
      const auto sameBlock = [&](Operation* other) {
        return isa<ReceiveOp>(other) && other->getOperand(0) == end->getOperand(0);
      };
      if (auto send = dyn_cast<SendOp>(end);
          send && !send.getOffset() && llvm::any_of(ends, sameBlock))
        send.setInPlace(true);
    }
    if (!ends.empty() && llvm::all_of(ends, llvm::IsaPred<SendOp>))
      return emitError(ends[0]->getLoc())
             << "this send can never meet its receive: no kernel receives from " << describe(pipe);
    if (!ends.empty() && llvm::all_of(ends, llvm::IsaPred<ReceiveOp>))
      return emitError(ends[0]->getLoc())
             << "this receive can never be served: no kernel sends to " << describe(pipe);
    return success();
  }

  /// The last statement beside a receive that waits for it or polls it.
  static Operation* completion(ReceiveOp receive) {
    Operation* last = receive;
    for (Operation* user : receive->getUsers())
      last = later(last, receive->getBlock()->findAncestorOpInBlock(*user));
    return last;
  }

  static bool isOutstandingAt(ReceiveOp earlier, ReceiveOp receive) {
    Operation* statement = earlier->getBlock()->findAncestorOpInBlock(*receive);
    return statement && earlier->isBeforeInBlock(statement) &&
           !completion(earlier)->isBeforeInBlock(statement);
  }

  void assignSemaphores(func::FuncOp kernel) {
    SmallVector<ReceiveOp> owners; // The latest receive on each of this kernel's semaphores.
    const uint32_t base = graph.semaphores;
    for (ReceiveOp receive : collect<ReceiveOp>(kernel)) {
      uint32_t onSamePipe = 1;
      for (ReceiveOp other : owners)
        onSamePipe +=
            isOutstandingAt(other, receive) && llvm::any_of(other.getCandidates(), [&](int64_t id) {
              return llvm::is_contained(receive.getCandidates(), id);
            });
      graph.depth = std::max(graph.depth, onSamePipe);

      auto* free =
          llvm::find_if(owners, [&](ReceiveOp other) { return !isOutstandingAt(other, receive); });
      const uint32_t semaphore = base + (free - owners.begin());
      if (free == owners.end())
        owners.push_back(receive);
      else
        *free = receive;
      receive.setSemaphore(semaphore);
      graph.semaphores = std::max(graph.semaphores, semaphore + 1);

      const std::string buffer = bufferOf(receive.getSlot()).getSymName().str();
      for (const int64_t id : receive.getCandidates()) {
        PipeSpec& pipe = graph.pipes[id];
        if (!llvm::is_contained(pipe.semaphores, semaphore))
          pipe.semaphores.push_back(semaphore);
        if (!llvm::is_contained(pipe.receivingBuffers, buffer))
          pipe.receivingBuffers.push_back(buffer);
      }
    }
  }

  void placeMailboxes() {
    const uint32_t first = ttlang::kStagingWords +
                           ttlang::kSignalWords * (std::max(graph.semaphores, kSemaphoresPerCore) -
                                                   kSemaphoresPerCore);
    graph.scratchWords = first;
    std::map<std::array<uint32_t, 2>, uint32_t> used;
    for (PipeSpec& pipe : graph.pipes) {
      const auto& [low, high] = pipe.destinations;
      pipe.mailbox = first + used[pipe.source];
      used[pipe.source] +=
          (high[0] - low[0] + 1) * (high[1] - low[1] + 1) * graph.depth * ttlang::kSignalWords;
      graph.scratchWords = std::max(graph.scratchWords, first + used[pipe.source]);
    }
    graph.firstCounter = graph.scratchWords;
    if (!graph.isLocal())
      graph.scratchWords += 2 * ttlang::kCounterWords * graph.pipes.size();
  }

  void runOnOperation() override {
    ModuleOp module = getOperation();
    if (collectAny<SendOp, ReceiveOp, SemaphoreOp>(module).empty())
      return;
    graph = {};
    for (PipeOp pipe : module.getOps<PipeOp>())
      graph.pipes.push_back(pipe.getSpec());

    std::vector<SmallVector<Operation*>> ends(graph.pipes.size());
    for (Operation* end : collectAny<SendOp, ReceiveOp>(module)) {
      for (const int64_t id : candidatesOf(end)) {
        if (static_cast<size_t>(id) >= ends.size()) {
          end->emitOpError("names a pipe that the module does not have");
          return signalPassFailure();
        }
        ends[id].push_back(end);
      }
    }
    for (size_t id = 0; id < ends.size(); ++id)
      if (failed(checkEnds(id, ends[id])))
        return signalPassFailure();

    SmallVector<int64_t> initial;
    if (const auto users = module->getAttrOfType<DenseI64ArrayAttr>(attr::kSemaphores))
      llvm::append_range(initial, users.asArrayRef());
    graph.semaphores = globalOnly ? kSemaphoresPerCore : initial.size();
    forEachKernel(module, [&](func::FuncOp kernel) { assignSemaphores(kernel); });
    if (graph.semaphores > kMostSemaphores) {
      emitError(module.getLoc()) << "more than " << kMostSemaphores
                                 << " receives are outstanding at once";
      return signalPassFailure();
    }
    if (!globalOnly)
      initial.resize(std::min(graph.semaphores, kSemaphoresPerCore));
    module->setAttr(attr::kSemaphores, DenseI64ArrayAttr::get(&getContext(), initial));
    placeMailboxes();
    if (graph.firstCounter / ttlang::kSignalWords > UINT16_MAX) {
      emitError(module.getLoc()) << "the pipes of one node have more than " << UINT16_MAX
                                 << " receives outstanding between them";
      return signalPassFailure();
    }
    graph.attachTo(module);
  }

  PipeGraph graph;
};

} // namespace
} // namespace tw::ttl
