// PlanPipes: checks that each pipe's sends and receives agree, and gives it what it needs to run.
//
//   ttl.pipe 0 from ...                ttl.pipe 0 from ... {mailbox = 8, semaphores = [0]}
//   ttl.receive %s from %id       =>   ttl.receive %s from %id {semaphore = 0}
//
// Receives of one kernel share a semaphore if one is awaited before the other is posted. A net of
// pipes between chips counts as one pipe here; the launch places its mailboxes.

#include "ttl/ir/PipeGraph.h"
#include "ttl/transforms/Lifetimes.h"

#include "support/Text.h"

#include <set>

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

IntegerAttr netOf(Operation* end) { return end->getAttrOfType<IntegerAttr>("net"); }

/// What must be equal at both ends, in words.
std::string payloadOf(Operation* end) {
  const auto words = [](int64_t bytes, auto type) {
    return concat(bytes, " bytes of ", info(type.getFormat()).name,
                  type.getTile().isFull() ? "" : " in tiles of " + type.getTile().describe());
  };
  if (auto slice = dyn_cast<ReceiveSliceOp>(end)) {
    const BlockType type =
        SymbolTable::lookupNearestSymbolFrom<TensorOp>(end, slice.getTensorAttr()).getType();
    const int64_t inBlock = llvm::alignTo(type.getTileBytes(), 64); // As a buffer pads its pages.
    return words(llvm::product_of(slice.getExtents()) * inBlock, type);
  }
  BufferOp buffer = bufferOf(end->getOperand(0));
  const auto bytes = end->getAttrOfType<IntegerAttr>("bytes");
  return words(bytes ? bytes.getInt() : buffer.getBlockBytes(), buffer.getType());
}

LogicalResult checkEnds(const std::string& pipe, ArrayRef<Operation*> ends) {
  for (Operation* end : ends) {
    if (payloadOf(end) != payloadOf(ends[0])) {
      InFlightDiagnostic error = emitError(end->getLoc());
      error << pipe << " carries " << payloadOf(end) << " here";
      error.attachNote(ends[0]->getLoc()) << "but " << payloadOf(ends[0]) << " here";
      attachHint(error) << "use blocks of one size and type, or a PipeNet for each";
      return error;
    }
    const auto sameBlock = [&](Operation* other) {
      return isa<ReceiveOp>(other) && other->getOperand(0) == end->getOperand(0);
    };
    if (auto send = dyn_cast<SendOp>(end);
        send && !netOf(end) && !send.getOffset() && llvm::any_of(ends, sameBlock))
      send.setInPlace(true);
  }
  if (!ends.empty() && llvm::all_of(ends, llvm::IsaPred<SendOp>))
    return emitError(ends[0]->getLoc())
           << "this send can never meet its receive: no kernel receives from " << pipe;
  if (!ends.empty() && llvm::none_of(ends, llvm::IsaPred<SendOp>))
    return emitError(ends[0]->getLoc())
           << "this receive can never be served: no kernel sends to " << pipe;
  return success();
}

/// The last statement beside a receive that waits for it or polls it.
Operation* completion(Operation* receive) {
  Operation* last = receive;
  for (Operation* user : receive->getUsers())
    last = later(last, receive->getBlock()->findAncestorOpInBlock(*user));
  return last;
}

bool isOutstandingAt(Operation* other, Operation* receive) {
  if (tagOf(other))
    return true;
  Operation* statement = other->getBlock()->findAncestorOpInBlock(*receive);
  return statement && other->isBeforeInBlock(statement) &&
         !completion(other)->isBeforeInBlock(statement);
}

bool mayShareAPipe(Operation* a, Operation* b) {
  if (netOf(a) != netOf(b))
    return false;
  if (candidatesOf(a) == candidatesOf(b))
    return !a->hasAttr(attr::kRank) || !b->hasAttr(attr::kRank) ||
           a->getAttr(attr::kRank) == b->getAttr(attr::kRank);
  return llvm::any_of(candidatesOf(a),
                      [&](int64_t id) { return llvm::is_contained(candidatesOf(b), id); });
}

bool isCounted(Operation* receive) {
  return receive->hasAttr(attr::kAhead) || receive->hasAttr(attr::kPosted);
}

/// One more than the highest number that a node has for an end.
uint32_t endsOf(const MeshSpec& mesh) {
  uint32_t ends = 0;
  for (const MeshNetSpec& net : mesh.nets) {
    for (const size_t side : {0, 1}) {
      std::map<MeshNetSpec::Place, uint32_t> counts;
      for (const auto& pipe : net.pipes)
        ends = std::max(ends, (side ? net.firstReceive : net.firstSend) + ++counts[pipe[side]]);
    }
  }
  return ends;
}

template <typename T>
void addOnce(std::vector<T>& list, const T& value) {
  if (!llvm::is_contained(list, value))
    list.push_back(value);
}

struct PlanPipes : impl::PlanPipesBase<PlanPipes> {
  using PlanPipesBase::PlanPipesBase;

  /// Pipes first, and then nets.
  SmallVector<size_t> groupsOf(Operation* end) const {
    if (const IntegerAttr net = netOf(end))
      return {graph.pipes.size() + net.getInt()};
    return llvm::to_vector_of<size_t>(candidatesOf(end));
  }

  LogicalResult groupEnds() {
    ends.assign(graph.pipes.size() + graph.mesh.nets.size(), {});
    for (Operation* end : collectAny<SendOp, ReceiveOp, ReceiveSliceOp>(getOperation())) {
      for (const size_t group : groupsOf(end)) {
        if (group >= (netOf(end) ? ends.size() : graph.pipes.size()))
          return end->emitOpError("names a pipe that the module does not have");
        ends[group].push_back(end);
      }
      if (const IntegerAttr id = netOf(end)) {
        MeshNetSpec& net = graph.mesh.nets[id.getInt()];
        addOnce(isa<SendOp>(end) ? net.senders : net.receivers,
                roleOf(end->getParentOfType<func::FuncOp>()));
      }
    }
    for (const auto [group, members] : llvm::enumerate(ends))
      if (failed(checkEnds(group < graph.pipes.size() ? describe(graph.pipes[group])
                                                      : "this net of pipes between devices",
                           members)))
        return failure();
    return success();
  }

  LogicalResult numberTargets() {
    DenseMap<std::pair<Attribute, Attribute>, uint32_t> numbers;
    for (ReceiveSliceOp receive : collect<ReceiveSliceOp>(getOperation())) {
      receive.setTarget(
          numbers
              .try_emplace({receive.getTensorAttr(), receive.getExtentsAttr()}, numbers.size() + 1)
              .first->second);
      if (numbers.size() > ttlang::kMostTargets)
        return emitError(receive.getLoc())
               << "pipes are received into more than " << ttlang::kMostTargets << " kinds of slice";
    }
    return success();
  }

  LogicalResult listTargets(SendOp send) {
    llvm::SetVector<Attribute> targets;
    Operation* slice = nullptr;
    for (const size_t group : groupsOf(send)) {
      for (Operation* end : ends[group]) {
        if (isa<ReceiveOp>(end))
          targets.insert(Target().store(&getContext()));
        if (auto receive = dyn_cast<ReceiveSliceOp>(end)) {
          const Target target = {static_cast<uint32_t>(*receive.getTarget()),
                                 receive.getTensorAttr(), receive.getExtents()};
          targets.insert(target.store(&getContext()));
          slice = end;
        }
      }
    }
    if (!slice)
      return success();
    const auto multicasts = [&](int64_t id) {
      return graph.pipes[id].destinations.first != graph.pipes[id].destinations.last;
    };
    if (llvm::any_of(send.getCandidates(), multicasts))
      return emitError(slice->getLoc(),
                       "a receive into a tensor is not supported in a net that multicasts");
    if (bufferOf(send.getSlot()).getRowBytes())
      return emitError(send.getLoc(), "a row-major block cannot be received into a tensor");
    send.setTargetsAttr(ArrayAttr::get(&getContext(), targets.getArrayRef()));
    return success();
  }

  void noteReceive(Operation* receive, uint32_t semaphore) {
    receive->setAttr("semaphore", Builder(&getContext()).getI64IntegerAttr(semaphore));
    graph.semaphores = std::max(graph.semaphores, semaphore + 1);
    auto slice = dyn_cast<ReceiveSliceOp>(receive);
    const std::string name =
        (slice ? slice.getTensor() : bufferOf(receive->getOperand(0)).getSymName()).str();
    const auto note = [&](auto& pipe) {
      addOnce(pipe.semaphores, semaphore);
      addOnce(pipe.receivingBuffers, name);
    };
    if (const IntegerAttr net = netOf(receive))
      note(graph.mesh.nets[net.getInt()]);
    for (const int64_t id : candidatesOf(receive))
      note(graph.pipes[id]);
  }

  /// Receives with one tag are on different nodes.
  void assignSemaphores(func::FuncOp kernel) {
    SmallVector<Operation*> all = collectAny<ReceiveOp, ReceiveSliceOp>(kernel);
    llvm::erase_if(all, isCounted);
    SmallVector<Operation*> receives = llvm::filter_to_vector(all, tagOf);
    llvm::append_range(receives, llvm::make_filter_range(all, std::not_fn(tagOf)));
    SmallVector<Operation*> owners; // The latest receive on each of this kernel's semaphores.
    const uint32_t base = graph.semaphores;
    for (Operation* receive : receives) {
      DenseSet<const void*> onSamePipe;
      for (Operation* other : receives)
        if (other == receive || (isOutstandingAt(other, receive) && mayShareAPipe(other, receive)))
          onSamePipe.insert(tagOf(other) ? tagOf(other).getAsOpaquePointer() : other);
      uint32_t& depth = netOf(receive) ? graph.mesh.depth : graph.depth;
      depth = std::max(depth, onSamePipe.size());

      auto* free = llvm::find_if(owners, [&](Operation* other) {
        return tagOf(receive) ? tagOf(other) == tagOf(receive) : !isOutstandingAt(other, receive);
      });
      noteReceive(receive, base + (free - owners.begin()));
      if (free == owners.end())
        owners.push_back(receive);
      else
        *free = receive;
    }
  }

  void assignCountingSemaphores() {
    const uint32_t first = graph.semaphores;
    for (Operation* receive : collectIf(getOperation(), isCounted)) {
      noteReceive(receive, first);
      if (const auto posts = receive->getAttrOfType<IntegerAttr>(attr::kAhead)) {
        graph.mesh.depth = std::max<uint32_t>(graph.mesh.depth, posts.getInt());
        graph.semaphores = std::max(graph.semaphores, first + endsOf(graph.mesh));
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

  /// At worst, each kernel that has an end shares a link in every direction.
  void placeTurnsAndTickets() {
    std::set<std::tuple<uint32_t, uint32_t, KernelRole>> kernels;
    for (const MeshNetSpec& net : graph.mesh.nets)
      for (const auto& pipe : net.pipes)
        for (const size_t side : {0, 1})
          for (const KernelRole role : side ? net.receivers : net.senders)
            kernels.emplace(pipe[side][1], pipe[side][2], role);
    graph.firstTurn = graph.scratchWords;
    graph.firstTicket = graph.firstTurn + endsOf(graph.mesh);
    graph.scratchWords = llvm::alignTo(graph.firstTicket + ttlang::kDirections * kernels.size(),
                                       ttlang::kSignalWords);
  }

  LogicalResult plan(ModuleOp module) {
    graph = PipeGraph::declaredBy(module);
    if (failed(groupEnds()) || failed(numberTargets()))
      return failure();
    for (const SendOp send : collect<SendOp>(module))
      if (failed(listTargets(send)))
        return failure();

    SmallVector<int64_t> initial;
    if (const auto users = module->getAttrOfType<DenseI64ArrayAttr>(attr::kSemaphores))
      llvm::append_range(initial, users.asArrayRef());
    // The hardware's semaphores lie at another address on each chip, and connections need them.
    const bool inScratch = globalOnly || !graph.mesh.nets.empty();
    graph.semaphores = inScratch ? kSemaphoresPerCore : initial.size();
    forEachKernel(module, [&](func::FuncOp kernel) { assignSemaphores(kernel); });
    assignCountingSemaphores();
    if (graph.semaphores > kMostSemaphores)
      return emitError(module.getLoc())
             << "more than " << kMostSemaphores << " receives are outstanding at once";
    if (!inScratch)
      initial.resize(std::min(graph.semaphores, kSemaphoresPerCore));
    module->setAttr(attr::kSemaphores, DenseI64ArrayAttr::get(&getContext(), initial));
    placeMailboxes();
    if (graph.firstCounter / ttlang::kSignalWords > UINT16_MAX)
      return emitError(module.getLoc()) << "the pipes of one node have more than " << UINT16_MAX
                                        << " receives outstanding between them";
    placeTurnsAndTickets();
    graph.attachTo(module);
    return success();
  }

  void runOnOperation() override {
    if (!collectAny<SendOp, ReceiveOp, ReceiveSliceOp, SemaphoreOp>(getOperation()).empty() &&
        failed(plan(getOperation())))
      signalPassFailure();
  }

  PipeGraph graph;
  std::vector<SmallVector<Operation*>> ends; ///< By group.
};

} // namespace
} // namespace tw::ttl
