// ConvertToTTKernel: lowers buffers, copies and tile programs to Metalium calls.
//
//   %s = ttl.reserve @a                    cb_reserve_back(a, 4); %p = get_write_ptr(a)
//   %t = ttl.copy %s from @x[%r, %c]  =>   assert that the slice lies in @x
//   ttl.await %t                           for i, j: noc_async_read_page(...)
//   ttl.push %s                            noc_async_read_barrier(); cb_push_back(a, 4)
//
// A barrier covers every transfer of its direction, so awaits with no copy between them share one.

#include "ttl/passes/LowerCompute.h"

#include "support/Text.h"

namespace tw::ttl {

#define GEN_PASS_DEF_CONVERTTOTTKERNEL
#include <Passes.h.inc>

namespace {

using namespace mlir;
namespace k = ttkernel;

class KernelLowering {
public:
  KernelLowering(func::FuncOp kernel, bool blockMatmul)
      : kernel(kernel), b(kernel), blockMatmul(blockMatmul) {}

  LogicalResult run() {
    SmallVector<Operation*> ops;
    kernel.walk<WalkOrder::PreOrder>([&](Operation* op) {
      if (isa_and_present<TTLDialect>(op->getDialect()) && !isa<AssertOp, ExitIfOp>(op))
        ops.push_back(op);
      return isa<ComputeOp>(op) ? WalkResult::skip() : WalkResult::advance();
    });
    for (Operation* op : ops) {
      b.moveTo(op);
      if (failed(lower(op)))
        return failure();
    }
    for (Operation* op : llvm::reverse(ops))
      op->erase();
    return success();
  }

private:
  LogicalResult lower(Operation* op) {
    if (auto compute = dyn_cast<ComputeOp>(op))
      return lowerCompute(b, compute, blockMatmul);
    if (isExpression(op) || isa<StoreOp>(op))
      return op->emitError("run convert-ttl-to-compute first");
    TypeSwitch<Operation*>(op)
        .Case([&](NodeOp node) { lowerNode(node); })
        .Case(
            [&](ReserveOp reserve) { lowerAcquire<k::ReserveBackOp, k::WritePointerOp>(reserve); })
        .Case([&](WaitOp wait) { lowerAcquire<k::WaitFrontOp, k::ReadPointerOp>(wait); })
        .Case([&](PushOp push) { bufferCall<k::PushBackOp>(push.getSlot()); })
        .Case([&](PopOp pop) { bufferCall<k::PopFrontOp>(pop.getSlot()); })
        .Case([&](CopyOp copy) { lowerCopy(copy); })
        .Case([&](AwaitOp await) { lowerAwait(await); });
    return success();
  }

  void lowerNode(NodeOp node) {
    b.setLoc(node.getLoc());
    node.replaceAllUsesWith(node.getAxis() == 0
                                ? k::LogicalXOp::create(b, b.getI32Type()).getResult()
                                : k::LogicalYOp::create(b, b.getI32Type()).getResult());
  }

  template <typename Call>
  void bufferCall(Value slot) {
    Call::create(b, b.bufferOfSlot(slot), b.number(cast<SlotType>(slot.getType()).getTiles()));
  }

  template <typename Call, typename Pointer>
  void lowerAcquire(Value slot) {
    bufferCall<Call>(slot);
    if (llvm::none_of(slot.getUsers(), llvm::IsaPred<CopyOp>))
      return;
    if (nameOf(slot.getLoc()).empty())
      b.setLoc(named("block", slot.getLoc()));
    else
      b.setLoc(slot.getLoc());
    addresses[slot] = Pointer::create(b, b.getI32Type(), b.bufferOfSlot(slot));
  }

  /// The chip would read or overwrite whatever lies there.
  void checkBounds(CopyOp copy, ArrayRef<int64_t> shape) {
    for (auto [d, start, extent] : llvm::enumerate(copy.getStarts(), copy.getExtents())) {
      const int64_t last = shape[d] - extent;
      if (APInt known;
          matchPattern(start, m_ConstantInt(&known)) && known.sge(0) && known.sle(last))
        continue;
      if (!checked.insert({copy->getBlock(), start, last}).second)
        continue;
      const char* unit = d + 2 < shape.size() ? "element" : "tile";
      AssertOp::create(b, start, 0, last,
                       concat("the slice of '", copy.getTensor().str(),
                              "' is out of range: it takes ", counted(extent, unit),
                              " from index {} of dimension ", d, ", which has ",
                              counted(shape[d], unit)));
    }
  }

  void lowerCopy(CopyOp copy) {
    auto tensor = SymbolTable::lookupNearestSymbolFrom<TensorOp>(copy, copy.getTensorAttr());
    const ArrayRef<int64_t> shape = tensor.getType().getShape();
    const ArrayRef<int64_t> extents = copy.getExtents();
    checkBounds(copy, shape);
    b.loops({"plane", "i", "j"}, extents, [&](ArrayRef<Value> offsets) {
      Value page = b.number(0);
      Value position = b.number(0);
      for (auto [d, start, offset] : llvm::enumerate(copy.getStarts(), offsets)) {
        page = b.add(b.times(page, shape[d]), b.add(start, offset));
        position = b.add(b.times(position, extents[d]), offset);
      }
      const Value address = b.add(addresses.at(copy.getSlot()),
                                  b.times(position, info(tensor.getType().getFormat()).tileBytes));
      if (copy.getWrites())
        k::WritePageOp::create(b, page, b.accessor(copy.getTensorAttr()), address);
      else
        k::ReadPageOp::create(b, page, b.accessor(copy.getTensorAttr()), address);
    });
  }

  void lowerAwait(AwaitOp await) {
    const bool writes = await.getTransfer().getDefiningOp<CopyOp>().getWrites();
    for (Operation* op = await->getPrevNode(); op && op->getNumRegions() == 0 && !isa<CopyOp>(op);
         op = op->getPrevNode())
      if (writes ? isa<k::WriteBarrierOp>(op) : isa<k::ReadBarrierOp>(op))
        return;
    if (writes)
      k::WriteBarrierOp::create(b);
    else
      k::ReadBarrierOp::create(b);
  }

  func::FuncOp kernel;
  KernelBuilder b;
  bool blockMatmul;
  DenseSet<std::tuple<Block*, Value, int64_t>> checked;
  DenseMap<Value, Value> addresses; ///< Of slots, in L1.
};

struct ConvertToTTKernel : impl::ConvertToTTKernelBase<ConvertToTTKernel> {
  using ConvertToTTKernelBase::ConvertToTTKernelBase;

  void runOnOperation() override {
    forEachKernel(getOperation(), [&](func::FuncOp kernel) {
      if (failed(KernelLowering(kernel, blockMatmul).run()))
        signalPassFailure();
    });
  }
};

} // namespace
} // namespace tw::ttl
