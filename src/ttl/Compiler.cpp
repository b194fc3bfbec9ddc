#include "ttl/Compiler.h"

#include "support/Text.h"
#include "ttl/Describe.h"
#include "ttl/Import.h"
#include "ttl/emit/PrintCpp.h"
#include "ttl/ir/TTKernel.h"
#include "ttl/passes/Passes.h"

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
    else if (StringRef check = text; check.consume_front(kCheckPrefix))
      error.check = check;
    else
      error.notes.push_back({sourceOf(note.getLocation()), text});
  }
  return error;
}

/// External C++ may name any NoC, and two kernels on one must share its counters.
bool mayShareNoc(ArrayRef<func::FuncOp> kernels) {
  const auto movers = llvm::filter_to_vector(kernels, [](func::FuncOp kernel) {
    return roleOf(kernel) != KernelRole::Compute && !kernel.front().without_terminator().empty();
  });
  return movers.size() > 1 &&
         llvm::any_of(movers, [](func::FuncOp kernel) { return !collect<CallOp>(kernel).empty(); });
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
  std::vector<TensorUse> tensorUses = describeTensors(module);
  const LogicalResult lowered = run([&](OpPassManager& passes) { buildPipeline(passes, options); });
  if (module->hasAttr(attr::kOverBudget) && !options.narrowSums) {
    Options narrower = options;
    narrower.narrowSums = true;
    warnings.clear();
    return compile(spec, narrower, dumps, warnings);
  }
  require(lowered);
  Program program = describeProgram(module);
  program.tensorUses = std::move(tensorUses);
  const SmallVector<func::FuncOp> kernels = collect<func::FuncOp>(module);
  const auto ignoredCoordinates = llvm::map_to_vector(kernels, [](func::FuncOp kernel) {
    return std::array{collect<ttkernel::LogicalXOp>(kernel).empty(),
                      collect<ttkernel::LogicalYOp>(kernel).empty()};
  });
  const bool sharesNocs = options.dynamicNoc && mayShareNoc(kernels);
  require(run([](OpPassManager& passes) { passes.addPass(createConvertToEmitC()); }));
  dump(module, dumps.finalPath, flags);
  for (auto [function, ignored] : llvm::zip(kernels, ignoredCoordinates)) {
    Kernel& kernel = program.kernels.emplace_back(printKernel(function));
    kernel.ignoresCoordinate = ignored;
    kernel.sharesNoc = sharesNocs && kernel.role != KernelRole::Compute;
  }
  return program;
}

int optMain(int argc, char** argv) {
  registerPasses();
  DialectRegistry registry = dialects();
  return asMainReturnCode(
      MlirOptMain(argc, argv, "Runs passes of the TT-Lang compiler\n", registry));
}

} // namespace tw::ttl
