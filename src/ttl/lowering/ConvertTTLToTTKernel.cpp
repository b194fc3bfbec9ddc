// ConvertTTLToTTKernel: lowers buffers, tile programs (LowerCompute.h), transfers
// (LowerDataMovement.h) and prints (LowerPrints.h) to Metalium calls.

#include "support/Text.h"
#include "ttl/lowering/LoopExits.h"
#include "ttl/lowering/LowerBarriers.h"
#include "ttl/lowering/LowerCompute.h"
#include "ttl/lowering/LowerDataMovement.h"
#include "ttl/lowering/LowerPrints.h"
#include "ttl/lowering/LowerTopK.h"

namespace tw::ttl {

#define GEN_PASS_DEF_CONVERTTTLTOTTKERNEL
#include <LoweringPasses.h.inc>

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
      if (auto call = dyn_cast<CallOp>(op))
        call->setOperands(llvm::filter_to_vector(
            call.getInputs(), [](Value input) { return !isa<SlotType>(input.getType()); }));
      if (isa_and_present<TTLDialect>(op->getDialect()) && !isSignpost(op) &&
          !isa<AssertOp, ExitIfOp, LookupOp, ForeignOp, LiteralOp, AsFloatOp, CallOp, PrintOp,
               FlagOp, SetFlagOp, ReadFlagOp, RuntimeArgOp>(op))
        ops.push_back(op);
      return isa<ComputeOp>(op) ? WalkResult::skip() : WalkResult::advance();
    });
    for (Operation* op : ops) {
      b.moveTo(op);
      if (failed(lower(op)))
        return failure();
    }
    movement.finish(kernel);
    for (Operation* op : llvm::reverse(ops))
      op->erase();
    return success();
  }

private:
  LogicalResult lower(Operation* op) {
    if (auto compute = dyn_cast<ComputeOp>(op))
      return lowerCompute(b, compute, blockMatmul);
    if (auto barrier = dyn_cast<BarrierOp>(op))
      return lowerBarrier(b, barrier);
    if (isExpression(op) || isa<StoreOp>(op))
      return op->emitError("run convert-ttl-to-compute first");
    if (op->hasAttr("external"))
      return success();
    if (isPrint(op))
      return lowerPrint(b, op, [&](Value slot) { return movement.addressOf(slot); });
    TypeSwitch<Operation*>(op)
        .Case([&](HandleOp handle) { handle.replaceAllUsesWith(lowerHandle(handle)); })
        .Case([&](SelectOp select) { lowerSelect(b, select); })
        .Case([&](NodeOp node) { lowerNode(node); })
        .Case([&](ReserveOp reserve) { lowerAcquire<k::ReserveBackOp>(reserve); })
        .Case([&](WaitOp wait) { lowerAcquire<k::WaitFrontOp>(wait); })
        .Case([&](PushOp push) { bufferCall<k::PushBackOp>(push.getSlot(), 1); })
        .Case([&](PopOp pop) { bufferCall<k::PopFrontOp>(pop.getSlot(), 1); })
        .Default([&](Operation* other) { movement.lower(other); });
    return success();
  }

  void lowerNode(NodeOp node) {
    b.setLoc(node.getLoc());
    node.replaceAllUsesWith(node.getAxis() == 0
                                ? k::LogicalXOp::create(b, b.getI32Type()).getResult()
                                : k::LogicalYOp::create(b, b.getI32Type()).getResult());
  }

  Value lowerHandle(HandleOp handle) {
    const FlatSymbolRefAttr name = handle.getTargetAttr();
    if (handle.getKind() == "accessor" && roleOf(kernel) != KernelRole::Compute)
      return b.accessor(name);
    if (handle.getKind() == "accessor" || handle.getKind() == "address") {
      const Value address = k::AddressOp::create(b, b.getI32Type(), name);
      if (handle.getKind() == "address")
        return address;
      return k::HelperOp::create(b, handle.getType(), "local_accessor", address, "").getResult();
    }
    if (handle.getKind() == "index")
      return b.buffer(name);
    BufferOp buffer = lookupBuffer(handle, name);
    return b.literal(concat("ttlang::DFBDescriptor<", buffer.getIndex().value_or(0), ", ",
                            buffer.getType().getTiles(), ", ", buffer.getBlocks(), ", ",
                            buffer.getPageBytes(), '>'));
  }

  template <typename Call>
  void bufferCall(Value slot, uint64_t blocks) {
    const int64_t pages = cast<SlotType>(slot.getType()).getTiles() * static_cast<int64_t>(blocks);
    Call::create(b, b.bufferOfSlot(slot), b.number(pages));
  }

  template <typename Call, typename Acquire>
  void lowerAcquire(Acquire acquire) {
    bufferCall<Call>(acquire, acquire.getBehind() + 1);
    if (roleOf(kernel) != KernelRole::Compute &&
        !llvm::all_of(acquire->getUsers(), llvm::IsaPred<PushOp, PopOp>))
      movement.locate(acquire, static_cast<int64_t>(acquire.getBehind()));
  }

  func::FuncOp kernel;
  KernelBuilder b;
  DataMovementLowering movement{b};
  bool blockMatmul;
};

struct ConvertTTLToTTKernel : impl::ConvertTTLToTTKernelBase<ConvertTTLToTTKernel> {
  using ConvertTTLToTTKernelBase::ConvertTTLToTTKernelBase;

  void runOnOperation() override {
    forEachKernel(getOperation(), [&](func::FuncOp kernel) {
      if (failed(KernelLowering(kernel, blockMatmul).run()))
        signalPassFailure();
    });
    tagLoopExits(getOperation());
  }
};

} // namespace
} // namespace tw::ttl
