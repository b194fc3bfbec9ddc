// PlaceTables: moves to scratch memory the tables that would not fit a processor's own.
//
//   ttl.lookup "route" [...] [%i]   =>   ttkernel.helper "table_entry"(%i + the table's first word)
//
// A constant array takes a processor's local memory, of which Wormhole leaves 2,016 bytes to a
// data-movement kernel and 736 to a compute kernel. L1 is slower to read, so the smallest tables
// stay.

#include "ttl/ir/PipeGraph.h"
#include "ttl/lowering/KernelBuilder.h"
#include "ttl/lowering/Passes.h"

namespace tw::ttl {

#define GEN_PASS_DEF_PLACETABLES
#include <LoweringPasses.h.inc>

namespace {

using namespace mlir;

// The rest is for the state of pipes, and for Metalium's tables of formats.
constexpr size_t kLocalWordsForDataMovement = 192;
constexpr size_t kLocalWordsForCompute = 64;
constexpr size_t kWordsOfConnections = 128; ///< And of all else that the fabric keeps there.

struct PlaceTables : impl::PlaceTablesBase<PlaceTables> {
  void runOnOperation() override {
    ModuleOp module = getOperation();
    const PipeGraph graph = PipeGraph::of(module);
    SmallVector<int64_t> words = graph.tables();
    DenseMap<Attribute, int64_t> firstWords;
    forEachKernel(module, [&](func::FuncOp kernel) {
      SmallVector<LookupOp> lookups = collect<LookupOp>(kernel);
      llvm::sort(lookups, [](LookupOp a, LookupOp b) {
        return std::pair(a.getTable().size(), a.getTable().vec()) <
               std::pair(b.getTable().size(), b.getTable().vec());
      });
      size_t room = roleOf(kernel) == KernelRole::Compute ? kLocalWordsForCompute
                                                          : kLocalWordsForDataMovement;
      if (roleOf(kernel) != KernelRole::Compute && !graph.mesh.nets.empty())
        room -= kWordsOfConnections;
      DenseSet<Attribute> local;
      KernelBuilder b(kernel);
      for (LookupOp lookup : lookups) {
        const ArrayRef<int64_t> table = lookup.getTable();
        if (table.size() <= room && local.insert(lookup.getTableAttr()).second)
          room -= table.size();
        if (local.contains(lookup.getTableAttr()))
          continue;
        const auto [entry, isNew] =
            firstWords.try_emplace(lookup.getTableAttr(), graph.scratchWords + words.size());
        if (isNew)
          llvm::append_range(words, table);
        b.moveTo(lookup);
        const Value word = b.add(lookup.getIndex(), entry->second);
        lookup.replaceAllUsesWith(
            ttkernel::HelperOp::create(b, lookup.getLoc(), b.getI32Type(), "table_entry", word, "")
                .getResult());
        lookup.erase();
      }
    });
    if (!words.empty())
      module->setAttr(attr::kScratchTables, DenseI64ArrayAttr::get(&getContext(), words));
  }
};

} // namespace
} // namespace tw::ttl
