// CheckPrecision: reports where a kernel loses bits that its types promise.
//
// A loop's sum may be rounded at every step, or float32 may be cut to TF32 on its way to DST. Both
// happen where the user has asked for a 16-bit DST or for no hidden buffers, or where those buffers
// have found no room. Float32 is also cut if external C++ may read its buffer, since such a buffer
// must be able to feed the FPU.

#include "support/Checks.h"
#include "ttl/transforms/Passes.h"

namespace tw::ttl {

#define GEN_PASS_DEF_CHECKPRECISION
#include <TransformsPasses.h.inc>

namespace {

using namespace mlir;

constexpr StringRef kNoRoom = "L1 has no room for another buffer of float32; use smaller blocks";

struct CheckPrecision : impl::CheckPrecisionBase<CheckPrecision> {
  using CheckPrecisionBase::CheckPrecisionBase;

  void report(Location at, const Twine& message, StringRef hint, bool isError) {
    InFlightDiagnostic finding = isError ? emitError(at, message) : emitWarning(at, message);
    attachHint(finding) << hint;
    attachCheck(finding, info(Check::Precision).name);
    if (isError)
      signalPassFailure();
  }

  void checkSums(func::FuncOp kernel) {
    const bool noRoom = kernel->hasAttr(attr::kNarrowSums);
    if (!computeConfigOf(kernel).fp32Dst) {
      if (const auto place = kernel->getAttrOfType<LocationAttr>(attr::kSum))
        report(place, "this sum is rounded to bfloat16 at every step",
               noRoom ? kNoRoom : "DST is 16 bits wide; pass fp32_dest_acc_en=True", strict);
      return;
    }
    DenseSet<Location> reported;
    for (TileStoreOp store : collect<TileStoreOp>(kernel)) {
      BufferOp buffer = bufferOf(store.getSlot());
      const DataFormat format = buffer.getType().getFormat();
      const bool addsInL1 =
          store.getAccumulate() && store.getSlot().getDefiningOp()->hasAttr(attr::kSum);
      if (format == DataFormat::Float32 || !(addsInL1 || buffer->hasAttr(attr::kRoundsSum)) ||
          !reported.insert(unnamed(buffer.getLoc())).second)
        continue;
      report(store.getLoc(),
             "the sum in '" + buffer.getSymName() + "' is rounded to " + info(format).name +
                 " at every step, although DST holds float32",
             noRoom
                 ? kNoRoom
                 : "sum into a value that starts as ttl.block.fill(0, shape=...), and store that",
             strict);
    }
  }

  void checkFloat32(func::FuncOp kernel) {
    DenseSet<Operation*> reported;
    for (TileLoadOp load : collect<TileLoadOp>(kernel)) {
      BufferOp buffer = bufferOf(load.getSlot());
      if (buffer.getType().getFormat() != DataFormat::Float32 || buffer.getDirect() ||
          !reported.insert(buffer).second)
        continue;
      report(
          load.getLoc(),
          "the float32 in '" + buffer.getSymName() +
              "' is cut to TF32 here, since a matmul, a reduction or external C++ may read that "
              "buffer too",
          kernel->hasAttr(attr::kNarrowSums)
              ? kNoRoom
              : "give this arithmetic a buffer of its own, or accept it with --ttl-fpu-binary-ops",
          false);
    }
  }

  void runOnOperation() override {
    forEachKernel(getOperation(), [&](func::FuncOp kernel) {
      checkSums(kernel);
      if (computeConfigOf(kernel).fp32Dst && !fpuFloat32)
        checkFloat32(kernel);
    });
  }
};

} // namespace
} // namespace tw::ttl
