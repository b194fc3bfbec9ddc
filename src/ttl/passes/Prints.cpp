// TagDstPrints and PlacePrints: fit prints into a kernel without changing what it computes.
//
//   %e = ttl.apply "exp"(%x)            ttl.compute [1, 1] {
//   ttl.print_dst "" of %e        =>      %1 = ttl.tile_apply "exp"(%0) {ttl.dst_prints = [...]}
//   ttl.store %e, %out                    ...
//
// A use of a value could make it be staged, or keep a sum from the packer, and so change results.
// The print therefore gives up its operand at once, for a tag in the location of the op behind it.
// Once the tile programs are final, it moves to the tile op that has the tag. A print whose data
// turns out never to exist as it was written, or to be gone, says so instead of showing other data.

#include "ttl/passes/Prints.h"

#include "support/Text.h"
#include "ttl/passes/Lifetimes.h"
#include "ttl/passes/PipeGraph.h"

namespace tw::ttl {

#define GEN_PASS_DEF_TAGDSTPRINTS
#define GEN_PASS_DEF_PLACEPRINTS
#include <Passes.h.inc>

using namespace mlir;

namespace {

struct TagDstPrints : impl::TagDstPrintsBase<TagDstPrints> {
  void runOnOperation() override {
    int64_t tag = 0;
    for (PrintDstOp print : collect<PrintDstOp>(getOperation())) {
      Operation* source = print.getValue() ? print.getValue().getDefiningOp() : nullptr;
      while (isa_and_present<ConvertOp>(source) && !cast<ConvertOp>(source).getRounds())
        source = source->getOperand(0).getDefiningOp();
      print.getValueMutable().clear();
      print.setTag(++tag);
      if (!source || !isExpression(source) || source->getBlock() != print->getBlock())
        continue;
      SmallVector<int64_t> tags(tagsOf(source->getLoc(), TagKind::DstPrint));
      tags.push_back(tag);
      source->setLoc(tagged(source->getLoc(), TagKind::DstPrint, tags));
    }
    if (tag != 0)
      eraseUnusedValues(getOperation());
  }
};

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
  graph.scratchWords += size_t{3} * kPrintWindowBytes / sizeof(uint32_t);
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
