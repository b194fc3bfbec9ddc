#include "ttl/ir/PipeGraph.h"

#include <mlir/IR/Builders.h>

namespace tw::ttl {

using namespace mlir;

namespace {

template <typename T>
std::vector<T> converted(ArrayRef<int64_t> numbers) {
  std::vector<T> values;
  for (const int64_t number : numbers)
    values.push_back(static_cast<T>(number));
  return values;
}

MeshNetSpec specOf(MeshNetOp op) {
  MeshNetSpec net = {.firstSend = static_cast<uint32_t>(op.getFirstSend()),
                     .firstReceive = static_cast<uint32_t>(op.getFirstReceive()),
                     .senders = converted<KernelRole>(op.getSenders()),
                     .receivers = converted<KernelRole>(op.getReceivers()),
                     .semaphores = converted<uint32_t>(op.getSemaphores())};
  const std::vector<uint32_t> n = converted<uint32_t>(op.getPipes());
  for (size_t i = 0; i < n.size(); i += 6)
    net.pipes.push_back({{{n[i], n[i + 1], n[i + 2]}, {n[i + 3], n[i + 4], n[i + 5]}}});
  for (const StringRef name : op.getBuffers().getAsValueRange<StringAttr>())
    net.receivingBuffers.push_back(name.str());
  return net;
}

} // namespace

Target Target::from(Attribute stored) {
  const auto parts = cast<ArrayAttr>(stored);
  if (parts.empty())
    return {};
  return {static_cast<uint32_t>(cast<IntegerAttr>(parts[0]).getInt()),
          cast<FlatSymbolRefAttr>(parts[1]), cast<DenseI64ArrayAttr>(parts[2])};
}

Attribute Target::store(MLIRContext* context) const {
  Builder b(context);
  return tensor ? b.getArrayAttr(
                      {b.getI64IntegerAttr(number), tensor, b.getDenseI64ArrayAttr(extents)})
                : b.getArrayAttr({});
}

SmallVector<int64_t> PipeGraph::tables() const {
  const auto multicasts = [](const PipeSpec& pipe) {
    return pipe.destinations.first != pipe.destinations.last;
  };
  if (isLocal() && llvm::none_of(pipes, multicasts))
    return {};
  SmallVector<int64_t> words = {1};
  words.resize(ttlang::kSignalWords);
  for (const PipeSpec& pipe : ArrayRef(pipes).take_front(isLocal() ? 0 : pipes.size())) {
    const auto& [first, last] = pipe.destinations; // As the bytes of a `ttlang::Pipe`.
    words.push_back(pipe.source[0] | pipe.source[1] << 8 | first[0] << 16 | first[1] << 24);
    words.push_back(last[0] | last[1] << 8 | pipe.mailbox / ttlang::kSignalWords << 16);
  }
  return words;
}

void PipeGraph::attachTo(ModuleOp module) const {
  Builder b(module.getContext());
  for (auto [op, pipe] : llvm::zip(module.getOps<PipeOp>(), pipes)) {
    op.setMailbox(pipe.mailbox);
    op.setSemaphores(llvm::to_vector_of<int64_t>(pipe.semaphores));
    op.setBuffersAttr(b.getStrArrayAttr(llvm::to_vector_of<StringRef>(pipe.receivingBuffers)));
  }
  const auto numbers = [](ArrayRef<KernelRole> roles) {
    return llvm::map_to_vector(roles, [](KernelRole role) { return static_cast<int64_t>(role); });
  };
  for (auto [op, net] : llvm::zip(module.getOps<MeshNetOp>(), mesh.nets)) {
    op.setSenders(numbers(net.senders));
    op.setReceivers(numbers(net.receivers));
    op.setSemaphores(llvm::to_vector_of<int64_t>(net.semaphores));
    op.setBuffersAttr(b.getStrArrayAttr(llvm::to_vector_of<StringRef>(net.receivingBuffers)));
  }
  module->setAttr(attr::kPipeGraph,
                  b.getDictionaryAttr({{"depth", b.getI64IntegerAttr(depth)},
                                       {"semaphores", b.getI64IntegerAttr(semaphores)},
                                       {"first_counter", b.getI64IntegerAttr(firstCounter)},
                                       {"first_turn", b.getI64IntegerAttr(firstTurn)},
                                       {"first_ticket", b.getI64IntegerAttr(firstTicket)},
                                       {"mesh_depth", b.getI64IntegerAttr(mesh.depth)},
                                       {"scratch_words", b.getI64IntegerAttr(scratchWords)}}));
}

PipeGraph PipeGraph::declaredBy(ModuleOp module) {
  PipeGraph graph;
  for (PipeOp pipe : module.getOps<PipeOp>())
    graph.pipes.push_back(pipe.getSpec());
  for (const MeshNetOp net : module.getOps<MeshNetOp>())
    graph.mesh.nets.push_back(specOf(net));
  if (const auto shape = module->getAttrOfType<DenseI64ArrayAttr>(attr::kMeshShape))
    graph.mesh.shape = converted<uint32_t>(shape);
  if (const auto chips = module->getAttrOfType<DenseI64ArrayAttr>(attr::kMeshChips))
    graph.mesh.chips = converted<uint32_t>(chips);
  return graph;
}

PipeGraph PipeGraph::of(ModuleOp module) {
  PipeGraph graph = declaredBy(module);
  const auto stored = module->getAttrOfType<DictionaryAttr>(attr::kPipeGraph);
  std::erase_if(graph.pipes, [](const PipeSpec& pipe) { return pipe.mailbox == 0; });
  if (!stored)
    return graph;
  const auto number = [&](StringRef name) -> uint32_t {
    const auto value = stored.getAs<IntegerAttr>(name);
    return value ? value.getInt() : 0;
  };
  graph.depth = number("depth");
  graph.semaphores = number("semaphores");
  graph.firstCounter = number("first_counter");
  graph.firstTurn = number("first_turn");
  graph.firstTicket = number("first_ticket");
  graph.scratchWords = number("scratch_words");
  graph.mesh.depth = number("mesh_depth");
  return graph;
}

} // namespace tw::ttl
