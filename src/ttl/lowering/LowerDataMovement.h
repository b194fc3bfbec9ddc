// Lowers copies, semaphores, single elements and, in LowerPipes.cpp, pipes.
//
//   %s = ttl.reserve @a                    cb_reserve_back(a, 4); %p = get_write_ptr(a)
//   %t = ttl.copy %s from @x[%r, %c]  =>   assert that the slice lies in @x
//   ttl.await %t                           for i, j: noc_async_read_page(...)
//   ttl.push %s                            noc_async_read_barrier(); cb_push_back(a, 4)
//
// A barrier covers every transfer of its direction, so awaits with no copy between them share one.
#pragma once

#include "ttl/ir/PipeGraph.h"
#include "ttl/lowering/KernelBuilder.h"

namespace tw::ttl {

class DataMovementLowering {
public:
  explicit DataMovementLowering(KernelBuilder& builder) : b(builder) {}

  /// Finds a slot's address in L1, just after its acquire.
  void locate(mlir::Value slot, int64_t behind);
  mlir::Value addressOf(mlir::Value slot) const { return addresses.at(slot); }
  void lower(mlir::Operation* op);
  /// Waits for the signals that the kernel has sent without waiting.
  void finish(mlir::func::FuncOp kernel);

private:
  mlir::Value helper(llvm::StringRef callee, mlir::ValueRange arguments, mlir::Type result = {},
                     const std::string& waitsFor = "");
  void checkBounds(TensorOp tensor, mlir::ValueRange starts, llvm::ArrayRef<int64_t> extents);
  void lowerCopy(CopyOp copy);
  void barrier(mlir::Operation* at, bool writes);
  void lowerAwait(AwaitOp await);
  void lowerSemaphore(SemaphoreOp op);

  void lowerPipeOp(mlir::Operation* op);
  void lowerSend(SendOp send);
  mlir::Value addressSentBy(SendOp send);
  void sendToTarget(SendOp send, const Target& target);
  void lowerReceiveSlice(ReceiveSliceOp receive);
  void awaitReceive(mlir::Operation* receive);
  void awaitPosted(AwaitPostedOp await);
  mlir::Value semaphoreOf(mlir::Operation* receive);

  KernelBuilder& b;
  llvm::DenseMap<mlir::Value, mlir::Value> addresses;
  llvm::DenseSet<std::tuple<mlir::Block*, mlir::Value, int64_t>> checked;
  std::optional<mlir::Location> lastSignal;
  llvm::MapVector<mlir::Attribute, mlir::Operation*> tagged;   ///< A receive with each awaited tag.
  llvm::DenseMap<mlir::Operation*, mlir::Value> arrivalCounts; ///< See `attr::kPosted`.
  mlir::Value device;
  bool usesLinks = false;
};

} // namespace tw::ttl
