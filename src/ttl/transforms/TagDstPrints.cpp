// TagDstPrints: replaces the operand of each print of DST by a tag in that value's location.
//
//   %e = ttl.apply "exp"(%x)          %e = ttl.apply "exp"(%x) loc(fused<{prints = [1]}>[...])
//   ttl.print_dst "" of %e       =>   ttl.print_dst "" {tag = 1}
//
// One more use could make a value be staged, or keep a sum from the packer, and so change results.
// A location affects no pass. PlacePrints finds the tag again once the tile programs are final.

#include "ttl/transforms/Passes.h"

namespace tw::ttl {

#define GEN_PASS_DEF_TAGDSTPRINTS
#include <TransformsPasses.h.inc>

namespace {

using namespace mlir;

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

} // namespace
} // namespace tw::ttl
