// SelectFpu: moves add, sub and mul of two loads to the FPU, which reads both from L1 at once.
//
//   %a = ttl.tile_load whole of %x
//   %b = ttl.tile_load column of %y     =>    %r = ttl.tile_fpu sub %x, column of %y
//   %r = ttl.tile_apply "sub"(%a, %b)
//
// The FPU cuts float32 to TF32. Only a buffer that is `direct` keeps all its bits, and it can then
// feed nothing but copies, broadcasts and transposes. So float32 is kept from the FPU, and its
// buffer is made direct unless an op that has no other way needs it there, or the user's C++ might.
// If the user has asked for the FPU, only the compiler's own buffers are, and those that something
// copies.
//
// The FPU also keeps only 11 bits of a sum, and all of a product only in four phases. So arithmetic
// whose type is float32 stays on the SFPU even if its operands lie in narrower buffers.

#include "ttl/transforms/Passes.h"

namespace tw::ttl {

#define GEN_PASS_DEF_SELECTFPU
#include <TransformsPasses.h.inc>

namespace {

using namespace mlir;

struct Candidate {
  TileApplyOp op;
  FpuKind kind;
  TileLoadOp lhs;
  TileLoadOp rhs;
};

std::optional<Candidate> match(TileApplyOp op) {
  const std::optional<FpuKind> kind = symbolizeFpuKind(op.getFunction());
  if (!kind)
    return std::nullopt;
  auto lhs = op.getInputs()[0].getDefiningOp<TileLoadOp>();
  auto rhs = op.getInputs()[1].getDefiningOp<TileLoadOp>();
  if (!lhs || !rhs || lhs.getSlot().getType().getTile() != rhs.getSlot().getType().getTile())
    return std::nullopt;
  if (lhs.getPart() != Part::Whole && kind != FpuKind::Sub)
    std::swap(lhs, rhs); // Only the second operand can be broadcast.
  return lhs.getPart() == Part::Whole ? std::optional(Candidate{op, *kind, lhs, rhs})
                                      : std::nullopt;
}

/// The 32-bit buffers that only copies need to read, each with those copies.
llvm::MapVector<Operation*, SmallVector<Operation*>> couldBeDirect(func::FuncOp kernel,
                                                                   bool fpuFloat32) {
  llvm::MapVector<Operation*, SmallVector<Operation*>> loads;
  DenseSet<Operation*> forFpu;
  for (WaitOp wait : collect<WaitOp>(kernel)) {
    if (info(wait.getType().getFormat()).tileBytes != info(DataFormat::Float32).tileBytes ||
        !computeConfigOf(kernel).fp32Dst)
      continue;
    Operation* buffer = bufferOf(wait);
    for (Operation* user : wait->getUsers()) {
      auto load = dyn_cast<TileLoadOp>(user);
      const bool copies = load ? load.getPart() == Part::Whole : isa<TileExtractOp>(user);
      if (copies || (!fpuFloat32 && isa<TileLoadOp, TileTransposeOp>(user)))
        loads[buffer].push_back(user);
      else if (!isa<PopOp, PrintBlockOp>(user))
        forFpu.insert(buffer);
    }
  }
  const SmallVector<CallOp> calls = collect<CallOp>(kernel);
  loads.remove_if([&](const auto& entry) {
    return forFpu.contains(entry.first) || llvm::any_of(calls, [&](CallOp call) {
             return mayUse(call, cast<BufferOp>(entry.first));
           });
  });
  return loads;
}

/// Marks buffers as direct and drops the candidates that read them, which can leave more copies.
void chooseDirect(func::FuncOp kernel, llvm::MapVector<Operation*, Candidate>& candidates,
                  bool fpuFloat32) {
  auto undecided = couldBeDirect(kernel, fpuFloat32);
  for (bool changed = true; changed;) {
    changed = false;
    for (auto& [op, loads] : undecided) {
      auto buffer = cast<BufferOp>(op);
      SmallVector<Operation*> users;
      for (Operation* load : loads)
        llvm::append_range(users, load->getUsers());
      const bool copied =
          llvm::any_of(users, [&](Operation* user) { return !candidates.contains(user); });
      if (buffer.getDirect() || !(copied || buffer.getHidden()))
        continue;
      buffer.setDirect(true);
      for (Operation* user : users)
        candidates.erase(user);
      changed = true;
    }
  }
}

struct SelectFpu : impl::SelectFpuBase<SelectFpu> {
  using SelectFpuBase::SelectFpuBase;

  void runOnOperation() override {
    forEachKernel(getOperation(), [&](func::FuncOp kernel) {
      llvm::MapVector<Operation*, Candidate> candidates;
      const auto losesBits = [&](TileLoadOp load) {
        return load.getSlot().getType().getFormat() == DataFormat::Float32 && !fpuFloat32 &&
               computeConfigOf(kernel).fp32Dst;
      };
      const auto roundsTooMuch = [&](const Candidate& candidate) {
        const ComputeConfig config = computeConfigOf(kernel);
        return candidate.op->hasAttr(attr::kFloat32) && !fpuFloat32 && config.fp32Dst &&
               (candidate.kind != FpuKind::Mul || config.fidelity != MathFidelity::HiFi4);
      };
      for (const TileApplyOp op : collect<TileApplyOp>(kernel))
        if (const std::optional<Candidate> candidate = match(op);
            candidate && enable && !losesBits(candidate->lhs) && !losesBits(candidate->rhs) &&
            !roundsTooMuch(*candidate))
          candidates.insert({op, *candidate});
      chooseDirect(kernel, candidates, fpuFloat32);

      for (auto& [op, found] : candidates) {
        OpBuilder builder(op);
        op->replaceAllUsesWith(TileFpuOp::create(
            builder, op->getLoc(), found.op.getType(), found.kind, found.lhs.getSlot(),
            found.rhs.getSlot(), found.rhs.getPart(), nullptr));
      }
      eraseUnusedValues(kernel);
    });
  }
};

} // namespace
} // namespace tw::ttl
