#include "ttl/Pipeline.h"

#include "ttl/emit/Passes.h"
#include "ttl/lowering/Passes.h"
#include "ttl/transforms/Passes.h"

#include <mlir/Pass/PassRegistry.h>
#include <mlir/Transforms/Passes.h>

namespace tw::ttl {

using namespace mlir;

namespace {

#define GEN_PASS_REGISTRATION
#include <TransformsPasses.h.inc>
#define GEN_PASS_REGISTRATION
#include <LoweringPasses.h.inc>
#define GEN_PASS_REGISTRATION
#include <EmitPasses.h.inc>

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
    passes.addPass(createConvertTTKernelToEmitC());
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
  passes.addPass(createSetComputeKernelConfig({.reduceFullFp32 = options.reduceFullFp32,
                                               .matmulFullFp32 = options.matmulFullFp32,
                                               .allowHidden = options.compilerBuffers}));

  // Staging must see the releases, and the buffers that it adds need releases in turn.
  passes.addPass(createMaterializeLoopState({.allowHidden = options.compilerBuffers}));
  passes.addPass(createInsertCbSync());
  passes.addPass(createCoalesceDfbAcquires());
  passes.addPass(createPlanPipes({.globalOnly = options.globalSemaphoresOnly}));
  passes.addPass(createWidenIntegers());
  passes.addPass(createStageTopK());
  passes.addPass(createInsertIntermediateDfbs(
      {.fpuFloat32 = options.fpuFloat32,
       .copiesShared = options.compilerBuffers && !options.shortOfRoom}));
  passes.addPass(createConvertTTLToCompute());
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
    passes.addPass(createSubblockComputeForDst());
  passes.addPass(createPlaceSignposts());
  passes.addPass(createPlacePrints());
  passes.addPass(createFinalizeDfbIndices(
      {.budget = options.l1Budget, .reuseUserBuffers = options.reuseUserBuffers}));
  passes.addPass(createPlanBarriers({.reuse = options.reuseUserBuffers}));
  passes.addPass(
      createValidateCbBudget({.budget = options.l1Budget, .allowHidden = options.compilerBuffers}));

  passes.addPass(createConvertTTLToTTKernel({.blockMatmul = options.blockMatmul}));
  passes.addPass(createCanonicalizerPass());
  passes.addPass(createCSEPass());
  passes.addPass(createInsertInits());
  passes.addPass(createShrinkCode());
  passes.addPass(createPlaceTables());
}

void registerPasses() {
  registerTransformsPasses();
  registerLoweringPasses();
  registerEmitPasses();
  registerCanonicalizerPass();
  registerCSEPass();
  registerPassPipeline("ttl-to-ttkernel-pipeline",
                       "The whole compiler; takes its options, and lower-to-emitc", parsePipeline,
                       [](function_ref<void(const mlir::detail::PassOptions&)>) {});
}

} // namespace tw::ttl
