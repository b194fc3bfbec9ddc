#include "ttl/ir/PipeGraph.h"

#include <mlir/IR/Builders.h>

namespace tw::ttl {

using namespace mlir;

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
  module->setAttr(attr::kPipeGraph,
                  b.getDictionaryAttr({{"depth", b.getI64IntegerAttr(depth)},
                                       {"semaphores", b.getI64IntegerAttr(semaphores)},
                                       {"first_counter", b.getI64IntegerAttr(firstCounter)},
                                       {"scratch_words", b.getI64IntegerAttr(scratchWords)}}));
}

PipeGraph PipeGraph::of(ModuleOp module) {
  const auto stored = module->getAttrOfType<DictionaryAttr>(attr::kPipeGraph);
  if (!stored)
    return {};
  const auto number = [&](StringRef name) -> uint32_t {
    return stored.getAs<IntegerAttr>(name).getInt();
  };
  PipeGraph graph = {.depth = number("depth"),
                     .semaphores = number("semaphores"),
                     .firstCounter = number("first_counter"),
                     .scratchWords = number("scratch_words")};
  for (PipeOp pipe : module.getOps<PipeOp>())
    if (pipe.getMailbox())
      graph.pipes.push_back(pipe.getSpec());
  return graph;
}

} // namespace tw::ttl
