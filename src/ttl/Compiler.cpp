#include "ttl/Compiler.h"

#include "support/Text.h"
#include "ttl/Import.h"
#include "ttl/emit/PrintCpp.h"
#include "ttl/passes/Passes.h"
#include "ttl/passes/PipeGraph.h"

#include <mlir/IR/Verifier.h>
#include <mlir/Tools/mlir-opt/MlirOptMain.h>

namespace tw::ttl {
namespace {

using namespace mlir;

DialectRegistry dialects() {
  DialectRegistry registry;
  registry.insert<TTLDialect, ttkernel::TTKernelDialect, arith::ArithDialect, emitc::EmitCDialect,
                  func::FuncDialect, scf::SCFDialect>();
  return registry;
}

tw::Diagnostic convert(mlir::Diagnostic& reported) {
  tw::Diagnostic error = {.kind = ErrorKind::Value,
                          .location = sourceOf(reported.getLocation()),
                          .message = reported.str()};
  for (mlir::Diagnostic& note : reported.getNotes()) {
    const std::string text = note.str();
    if (StringRef hint = text; hint.consume_front(kHintPrefix))
      error.hint = hint;
    else
      error.notes.push_back({sourceOf(note.getLocation()), text});
  }
  return error;
}

void dump(ModuleOp module, const std::optional<std::string>& path, const OpPrintingFlags& flags) {
  if (!path)
    return;
  std::error_code problem;
  llvm::raw_fd_ostream file(*path, problem);
  if (!problem) {
    module.print(file, flags);
    file.flush();
    problem = file.error();
    file.clear_error();
  }
  if (problem)
    throw tw::Error(ErrorKind::Runtime, concat("cannot write ", *path, ": ", problem.message()));
}

/// Notes which kernel pushes to each buffer and which pops, while the IR still says so.
void recordRoles(ModuleOp module, std::vector<CircularBufferSpec>& buffers) {
  module.walk([&](Operation* op) {
    if (!isa<ttkernel::PushBackOp, ttkernel::PopFrontOp>(op))
      return;
    CircularBufferSpec& spec = buffers[*ttkernel::declarationOf(op->getOperand(0)).getIndex()];
    (isa<ttkernel::PushBackOp>(op) ? spec.producer : spec.consumer) =
        op->getParentOfType<func::FuncOp>().getName();
  });
}

Program describeProgram(ModuleOp module) {
  const auto grid = module->getAttrOfType<DenseI64ArrayAttr>(attr::kGrid);
  Program program = {.name = module->getAttrOfType<StringAttr>(attr::kName).str(),
                     .location = sourceOf(module.getLoc()),
                     .grid = {static_cast<uint32_t>(grid[0]), static_cast<uint32_t>(grid[1])}};
  for (BufferOp buffer : physicalBuffers(module))
    program.buffers.push_back(
        {.index = static_cast<uint32_t>(*buffer.getIndex()),
         .name = buffer.getSymName().str(),
         .location = sourceOf(buffer.getLoc()),
         .format = buffer.getType().getFormat(),
         .pagesPerBlock = static_cast<uint32_t>(buffer.getType().getTiles()),
         .blocks = static_cast<uint32_t>(buffer.getBlocks()),
         .unpackToDst = buffer.getDirect(),
         .rawPageBytes = static_cast<uint32_t>(buffer.getRowBytes().value_or(0))});
  for (BufferOp buffer : module.getOps<BufferOp>()) {
    CircularBufferSpec& spec = program.buffers[*buffer.getIndex()];
    if (const std::optional<ArrayRef<int64_t>> backing = buffer.getBacking())
      spec.backing = {static_cast<uint32_t>((*backing)[0]), static_cast<uint32_t>((*backing)[1])};
    if (buffer.getShares() && !buffer.getHidden())
      spec.name += "/" + buffer.getSymName().str();
  }
  const PipeGraph graph = PipeGraph::of(module);
  program.pipes = graph.pipes;
  program.scratchBytes = graph.scratchWords * sizeof(uint32_t);
  if (const auto semaphores = module->getAttrOfType<DenseI64ArrayAttr>(attr::kSemaphores))
    for (const auto [id, initial] : llvm::enumerate(semaphores.asArrayRef()))
      program.semaphores.push_back({static_cast<uint32_t>(id), static_cast<uint32_t>(initial)});
  recordRoles(module, program.buffers);
  for (func::FuncOp kernel : module.getOps<func::FuncOp>())
    if (roleOf(kernel) == KernelRole::Compute)
      program.compute = computeConfigOf(kernel);
  return program;
}

} // namespace

Program compile(const OpSpec& spec, const Options& options, const Dumps& dumps,
                std::vector<tw::Diagnostic>& warnings) {
  MLIRContext context(dialects(), MLIRContext::Threading::DISABLED);
  context.loadAllAvailableDialects();
  context.printOpOnDiagnostic(false);
  std::optional<tw::Diagnostic> error;
  const ScopedDiagnosticHandler handler(&context, [&](mlir::Diagnostic& reported) {
    if (!error && reported.getSeverity() == DiagnosticSeverity::Error)
      error = convert(reported);
    if (reported.getSeverity() == DiagnosticSeverity::Warning)
      warnings.push_back(convert(reported));
  });
  const auto require = [&](LogicalResult result) {
    if (failed(result))
      throw tw::Error(
          error.value_or(tw::Diagnostic{.message = "the compiler failed without a reason"}));
  };

  const OwningOpRef<ModuleOp> owner = importModule(spec, context);
  const ModuleOp module = *owner;
  const OpPrintingFlags flags = OpPrintingFlags().enableDebugInfo(dumps.locations);
  const auto run = [&](function_ref<void(OpPassManager&)> build) {
    PassManager passes(&context);
    build(passes);
    if (dumps.everyPass)
      passes.enableIRPrinting(
          nullptr, [](Pass*, Operation*) { return true; }, true, false, false, llvm::errs(), flags);
    return passes.run(module);
  };

  require(verify(module));
  dump(module, dumps.initialPath, flags);
  const LogicalResult lowered = run([&](OpPassManager& passes) { buildPipeline(passes, options); });
  if (module->hasAttr(attr::kOverBudget) && !options.narrowSums) {
    Options narrower = options;
    narrower.narrowSums = true;
    warnings.clear();
    return compile(spec, narrower, dumps, warnings);
  }
  require(lowered);
  Program program = describeProgram(module);
  require(run([](OpPassManager& passes) { passes.addPass(createConvertToEmitC()); }));
  dump(module, dumps.finalPath, flags);
  for (func::FuncOp kernel : ModuleOp(module).getOps<func::FuncOp>())
    program.kernels.push_back(printKernel(kernel));
  return program;
}

int optMain(int argc, char** argv) {
  registerPasses();
  DialectRegistry registry = dialects();
  return asMainReturnCode(
      MlirOptMain(argc, argv, "Runs passes of the TT-Lang compiler\n", registry));
}

} // namespace tw::ttl
