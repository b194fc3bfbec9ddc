// PlacePrints: fits prints into a kernel without changing what it computes.
//
//   ttl.compute [1, 1] {                     ttl.compute [1, 1] {
//     %1 = ttl.tile_apply "exp"(%0)     =>     %1 = ttl.tile_apply "exp"(%0) {ttl.dst_prints = ...}
//   }                                        }
//   ttl.print_dst "" {tag = 1}
//
// A print of DST moves to the tile op whose location has its tag, from TagDstPrints. A print whose
// data never exists as it was written, or is gone, says so instead of showing other data. Prints of
// tensors get scratch memory to read through.

#include "ttl/transforms/PlacePrints.h"

#include "support/Text.h"
#include "ttl/ir/PipeGraph.h"
#include "ttl/transforms/Lifetimes.h"

namespace tw::ttl {

#define GEN_PASS_DEF_PLACEPRINTS
#include <TransformsPasses.h.inc>

using namespace mlir;

namespace {

/// Ops that only move a tile share the location of one that computes it.
bool computes(Operation* op) {
  if (auto load = dyn_cast<TileLoadOp>(op))
    return load.getPart() != Part::Whole;
  return op->getNumResults() == 1 && !isa<TileCopyOp, TileReloadOp, TileHeldOp>(op);
}

void placeDstPrints(func::FuncOp kernel) {
  DenseMap<int64_t, SmallVector<Operation*>> taggedOps;
  for (const ComputeOp compute : collect<ComputeOp>(kernel))
    for (Region& section : compute->getRegions())
      for (Operation& op : section.front())
        for (const int64_t tag : tagsOf(op.getLoc(), TagKind::DstPrint))
          taggedOps[tag].push_back(&op);

  for (PrintDstOp print : collect<PrintDstOp>(kernel)) {
    const ArrayRef<Operation*> all = taggedOps[static_cast<int64_t>(print.getTag().value_or(0))];
    SmallVector<Operation*> places = llvm::filter_to_vector(all, computes);
    if (places.empty() && print.getAll()) // An addition that has been left to the packer.
      places = llvm::filter_to_vector(all, llvm::IsaPred<TileStoreOp, TileHoldOp>);
    OpBuilder builder(print);
    for (Operation* op : places) {
      SmallVector<Attribute> prints;
      if (const auto earlier = op->getAttrOfType<ArrayAttr>(attr::kDstPrints))
        llvm::append_range(prints, earlier);
      prints.push_back(
          builder.getArrayAttr({print.getFormatAttr(), builder.getBoolAttr(print.getAll())}));
      op->setAttr(attr::kDstPrints, builder.getArrayAttr(prints));
    }
    if (places.empty())
      PrintOp::create(
          builder, print.getLoc(),
          concat(print.getFormat().str(),
                 "<not in DST on its own at this point: store it, and print the block>\n"),
          ValueRange(), false, nullptr);
    print.erase();
  }
}

/// Room for the aligned windows of both data-movement kernels, after all other scratch memory.
void addWindows(ModuleOp module) {
  const SmallVector<PrintTensorOp> prints = collect<PrintTensorOp>(module);
  if (prints.empty())
    return;
  PipeGraph graph = PipeGraph::of(module);
  for (PrintTensorOp print : prints)
    print.setWindow(graph.scratchWords);
  graph.scratchWords += size_t{3} * ttlang::kPrintWindowBytes / sizeof(uint32_t);
  graph.attachTo(module);
}

struct PlacePrints : impl::PlacePrintsBase<PlacePrints> {
  void runOnOperation() override {
    forEachKernel(getOperation(), [](func::FuncOp kernel) {
      placeDstPrints(kernel);
      const DenseMap<Operation*, unsigned> positions = numberOps(kernel);
      for (PrintBlockOp print : collect<PrintBlockOp>(kernel))
        if (isReleasedAt(print.getSlot(), print, positions))
          replaceByNotice(print, "has been released");
    });
    addWindows(getOperation());
  }
};

} // namespace

void replaceByNotice(PrintBlockOp print, StringRef reason) {
  OpBuilder builder(print);
  const Value name = LiteralOp::create(builder, print.getLoc(), builder.getType<ArgumentType>(),
                                       bufferOf(print.getSlot()).getSymName(), /*quoted=*/true);
  PrintOp::create(builder, print.getLoc(), concat("<the block of '{}' ", reason.str(), ">\n"), name,
                  false,
                  ThreadAttr::get(print.getContext(), print.getThread().value_or(Thread::Pack)));
  print.erase();
}

} // namespace tw::ttl
