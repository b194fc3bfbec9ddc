#include "ttl/Compiler.h"

#include "support/Text.h"
#include "ttl/Describe.h"
#include "ttl/Import.h"
#include "ttl/Pipeline.h"
#include "ttl/emit/Passes.h"
#include "ttl/emit/PrintCpp.h"
#include "ttl/ir/TTKernel.h"

#include <llvm/Support/InitLLVM.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/ToolOutputFile.h>
#include <llvm/Support/thread.h>
#include <mlir/IR/Verifier.h>
#include <mlir/Support/FileUtilities.h>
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

/// MLIR's parser, verifier and printer recurse on brackets and minus signs. Returns an error's
/// text, or nothing.
std::string findDeepNesting(const llvm::MemoryBuffer& input) {
  constexpr unsigned kDeepest = 512;
  const StringRef text = input.getBuffer();
  unsigned depth = 0;
  unsigned signs = 0;
  for (size_t at = 0; at < text.size(); ++at) {
    if (text.substr(at).starts_with("//")) {
      at = std::min(text.find('\n', at), text.size());
    } else if (text[at] == '"') {
      for (++at; at < text.size() && text[at] != '"'; ++at)
        at += text[at] == '\\';
    } else if (text.substr(at).starts_with("->") || text.substr(at).starts_with("<=")) {
      ++at;
    } else if (StringRef(")]}>").contains(text[at])) {
      depth -= depth != 0;
    } else {
      depth += StringRef("([{<").contains(text[at]);
      signs = text[at] == '-' ? signs + 1 : (llvm::isAlnum(text[at]) ? 0 : signs);
    }
    if (depth + signs > kDeepest) {
      return concat(input.getBufferIdentifier().str(), ':', text.take_front(at).count('\n') + 1,
                    ": error: this is nested more than ", kDeepest, " deep");
    }
  }
  return {};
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
  if (module->hasAttr(attr::kOverBudget) && !options.shortOfRoom) {
    Options narrower = options;
    narrower.shortOfRoom = true;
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
  require(run([](OpPassManager& passes) { passes.addPass(createConvertTTKernelToEmitC()); }));
  dump(module, dumps.finalPath, flags);
  for (auto [function, ignored] : llvm::zip(kernels, ignoredCoordinates)) {
    Kernel& kernel = program.kernels.emplace_back(printKernel(function));
    kernel.ignoresCoordinate = ignored;
    kernel.sharesNoc = sharesNocs && kernel.role != KernelRole::Compute;
  }
  return program;
}

int optMain(int argc, char** argv) {
  const llvm::InitLLVM process(argc, argv);
  registerPasses();
  DialectRegistry registry = dialects();
  const auto [inputPath, outputPath] =
      registerAndParseCLIOptions(argc, argv, "Runs passes of the TT-Lang compiler\n", registry);
  const MlirOptMainConfig config = MlirOptMainConfig::createFromCLOptions();
  if (config.shouldShowDialects() || config.shouldListPasses())
    return asMainReturnCode(MlirOptMain(llvm::outs(), nullptr, registry, config));

  std::string problem;
  auto input = openInputFile(inputPath, &problem);
  if (input)
    problem = findDeepNesting(*input);
  const auto output = problem.empty() ? openOutputFile(outputPath, &problem) : nullptr;
  if (!output) {
    llvm::errs() << problem << '\n';
    return EXIT_FAILURE;
  }
  constexpr unsigned kStackBytes = 512 << 20; // Chains of aliases nest without any bracket.
  LogicalResult result = failure();
  llvm::thread(std::optional(kStackBytes), [&] {
    result = MlirOptMain(output->os(), std::move(input), registry, config);
  }).join();
  if (succeeded(result))
    output->keep();
  return asMainReturnCode(result);
}

} // namespace tw::ttl
