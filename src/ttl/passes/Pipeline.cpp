#include "ttl/passes/Passes.h"

#include <mlir/Pass/PassRegistry.h>
#include <mlir/Transforms/Passes.h>

namespace tw::ttl {

using namespace mlir;

namespace {

#define GEN_PASS_REGISTRATION
#include <Passes.h.inc>

LogicalResult parsePipeline(OpPassManager& passes, StringRef text,
                            function_ref<LogicalResult(const Twine&)> fail) {
  Options options;
  bool toEmitC = false;
  SmallVector<StringRef> settings;
  text.split(settings, ' ', -1, false);
  for (const StringRef setting : settings) {
    const auto [name, value] = setting.split('=');
    if (name == "lower-to-emitc") {
      toEmitC = value != "false" && value != "0";
      continue;
    }
    try {
      applyPipelineOption(options, name, value);
    } catch (const tw::Error& error) {
      return fail(error.diagnostic().message);
    }
  }
  buildPipeline(passes, options);
  if (toEmitC)
    passes.addPass(createConvertToEmitC());
  return success();
}

} // namespace

void buildPipeline(OpPassManager& passes, const Options& options) {
  passes.addPass(createSplitThreads());
  passes.addPass(createLendBlocks());
  passes.addPass(createInsertCopyWait());
  passes.addPass(createVerifyBlocks());
  passes.addPass(createCheckNeverPopped());
  passes.addPass(createCSEPass());
  passes.addPass(createTagSignposts());
  passes.addPass(createTagDstPrints());
  passes.addPass(createFindSums({.narrow = options.shortOfRoom}));
  passes.addPass(createSetKernelConfig({.reduceFullFp32 = options.reduceFullFp32,
                                        .matmulFullFp32 = options.matmulFullFp32,
                                        .allowHidden = options.compilerBuffers}));

  // Staging must see the releases, and the buffers that it adds need releases in turn.
  passes.addPass(createMaterializeLoopState({.allowHidden = options.compilerBuffers}));
  passes.addPass(createInsertCbSync());
  passes.addPass(createCoalesceAcquires());
  passes.addPass(createPlanPipes({.globalOnly = options.globalSemaphoresOnly}));
  passes.addPass(
      createInsertIntermediates({.fpuFloat32 = options.fpuFloat32,
                                 .copiesShared = options.compilerBuffers && !options.shortOfRoom}));
  passes.addPass(createConvertToCompute());
  passes.addPass(createInsertCbSync());

  passes.addPass(
      createSelectFpu({.enable = options.fpuBinaryOps, .fpuFloat32 = options.fpuFloat32}));
  if (options.maximizeDst && !options.separateOutputRegion && options.accumulation != Options::InL1)
    passes.addPass(createKeepSumsInDst());
  passes.addPass(createCheckPrecision(
      {.strict = options.strictF32Accumulation, .fpuFloat32 = options.fpuFloat32}));
  passes.addPass(createFitDstWidth());
  passes.addPass(createAssignDst({.separateOutputRegion = options.separateOutputRegion}));
  if (options.maximizeDst)
    passes.addPass(createSubblock());
  passes.addPass(createPlaceSignposts());
  passes.addPass(createPlacePrints());
  passes.addPass(createFinalizeBuffers(
      {.budget = options.l1Budget, .reuseUserBuffers = options.reuseUserBuffers}));
  passes.addPass(
      createValidateBudget({.budget = options.l1Budget, .allowHidden = options.compilerBuffers}));

  passes.addPass(createConvertToTTKernel({.blockMatmul = options.blockMatmul}));
  passes.addPass(createCanonicalizerPass());
  passes.addPass(createCSEPass());
  passes.addPass(createInsertInits());
  passes.addPass(createShrinkCode());
  passes.addPass(createPlaceTables());
}

void registerPasses() {
  registerTilewrightPasses();
  registerCanonicalizerPass();
  registerCSEPass();
  registerPassPipeline("ttl-to-ttkernel-pipeline",
                       "The whole compiler; takes its options, and lower-to-emitc", parsePipeline,
                       [](function_ref<void(const mlir::detail::PassOptions&)>) {});
}

DenseMap<Operation*, unsigned> numberOps(Operation* root) {
  DenseMap<Operation*, unsigned> positions;
  root->walk<WalkOrder::PreOrder>(
      [&](Operation* op) { positions.try_emplace(op, positions.size()); });
  return positions;
}

void eraseUnusedValues(Operation* root) {
  SmallVector<Operation*> values;
  root->walk<WalkOrder::PreOrder>([&](Operation* op) {
    if (isExpression(op) || (op->getNumResults() == 1 && isa<TileType>(op->getResultTypes()[0])))
      values.push_back(op);
  });
  for (Operation* op : llvm::reverse(values))
    if (op->use_empty())
      op->erase();
}

} // namespace tw::ttl
