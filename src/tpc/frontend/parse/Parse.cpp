#include "tpc/frontend/parse/Parse.h"

#include "cc/Limits.h"
#include "support/Resources.h"
#include "tpc/frontend/parse/Declarations.h"
#include "tpc/frontend/parse/Library.h"
#include "tpc/frontend/parse/Messages.h"
#include "tpc/frontend/parse/Restrictions.h"
#include "tpc/frontend/parse/Target.h"

#include <clang/AST/GlobalDecl.h>
#include <clang/Basic/MakeSupport.h>
#include <clang/CodeGen/ModuleBuilder.h>
#include <clang/Frontend/FrontendAction.h>
#include <clang/Frontend/MultiplexConsumer.h>
#include <clang/Frontend/Utils.h>
#include <clang/Lex/PreprocessorOptions.h>
#include <clang/Parse/ParseAST.h>
#include <clang/Sema/Sema.h>
#include <llvm/ADT/SmallVectorExtras.h>

namespace tw::tpc::frontend {
namespace {

std::filesystem::path includeFolder() { return resourceRoot() / "device/tpc/include"; }

std::vector<std::string> clangArguments(const Job& job) {
  const bool isCxx = job.language == Language::Cxx;
  const char* other = job.language == Language::C ? "c" : "assembler-with-cpp";
  std::vector<std::string> arguments{
      "-triple", kStockTriple, "-x", isCxx ? "c++" : other, isCxx ? "-std=gnu++17" : "-std=gnu99",
      isCxx ? "-fno-rtti" : "-fgnu89-inline", "-fno-threadsafe-statics", "-ffreestanding",
      "-fgnuc-version=4.2.1", "-nostdsysteminc", "-nobuiltininc", "-internal-isystem",
      includeFolder(), "-ferror-limit", "20", "-flax-vector-conversions=all",
      // Clang generates the same IR at every level. Only our own passes depend on the level.
      "-O2", "-disable-lifetime-markers", "-debug-info-kind=line-tables-only",
      "-fdebug-compilation-dir=.", "-ffp-contract=off", "-fbfloat16-excess-precision=none",
      "-ffloat16-excess-precision=none", "-fdenormal-fp-math=preserve-sign,preserve-sign",
      // Kernels reinterpret through pointers, use address 0, and pass values that are not set.
      "-relaxed-aliasing", "-fno-delete-null-pointer-checks", "-no-enable-noundef-analysis",
      "-fno-finite-loops", "-Wno-null-dereference",
      // These match the vendor's defaults. Its Clang is older, and lacks some of today's
      // diagnostics.
      "-Wfloat-conversion", "-Wmissing-braces", "-Wuninitialized",
      "-Wno-error=incompatible-pointer-types", "-Wno-error=int-conversion",
      "-Wno-error=implicit-int", "-Wno-deprecated-non-prototype"};
  llvm::append_range(arguments, job.options.clang);
  for (const std::string warning : {"unused-but-set-variable", "unused-but-set-parameter",
                                    "bitwise-instead-of-logical", "uninitialized-const-pointer"})
    if (!llvm::is_contained(job.options.clang, "-W" + warning))
      arguments.push_back("-Wno-" + warning);
  return arguments;
}

/// A kernel may define any macro of the prelude afresh.
class YieldingMacros : public clang::PPCallbacks {
public:
  explicit YieldingMacros(const clang::SourceManager& sources) : sources(sources) {}

  void MacroDefined(const clang::Token& name, const clang::MacroDirective* macro) override {
    if (sources.isInSystemHeader(name.getLocation()))
      const_cast<clang::MacroInfo*>(macro->getMacroInfo())
          ->setIsAllowRedefinitionsWithoutWarning(true);
  }

private:
  const clang::SourceManager& sources;
};

/// One run of Clang over the source, up to the point where the preprocessor is ready.
class Run : private clang::PreprocessorFrontendAction {
public:
  /// `directive` brings in the prelude, and `library` follows it.
  Run(Job& job, clang::DiagnosticConsumer& messages, llvm::StringRef directive,
      llvm::StringRef library)
      : source(llvm::MemoryBuffer::getMemBuffer(job.text, job.path)) {
    const std::vector<std::string> arguments = clangArguments(job);
    clang::DiagnosticOptions plain;
    clang::DiagnosticsEngine engine(clang::DiagnosticIDs::create(), plain, &messages, false);
    clang::CompilerInvocation::CreateFromArgs(
        compiler.getInvocation(),
        llvm::map_to_vector(arguments, [](const std::string& text) { return text.c_str(); }),
        engine);
    compiler.getFrontendOpts().DisableFree = false;
    compiler.getPreprocessorOpts().RetainRemappedFileBuffers = true;
    compiler.getPreprocessorOpts().addRemappedFile(job.path, source.get());
    compiler.createVirtualFileSystem();
    compiler.createDiagnostics(&messages, false);
    if (engine.hasErrorOccurred() || !compiler.createTarget())
      return;
    compiler.setTarget(makeTarget(compiler.getTarget(), job.options).get());
    isReady = BeginSourceFile(compiler, {job.path, compiler.getFrontendOpts().DashX});
    if (!isReady || job.language == Language::AssemblyWithMacros)
      return;
    // Before the macros of the command line, which are not meant for our headers.
    clang::Preprocessor& preprocessor = compiler.getPreprocessor();
    std::string text = preprocessor.getPredefines();
    text.insert(text.find("# 1 \"<command line>\""),
                (directive + " \"" + (includeFolder() / "tpc-special.h").string() + "\"\n" +
                 (directive == "#include" ? "" : "##\n") + library)
                    .str());
    preprocessor.setPredefines(text);
    preprocessor.addPPCallbacks(std::make_unique<YieldingMacros>(compiler.getSourceManager()));
  }

  ~Run() override {
    if (isReady)
      EndSourceFile();
  }

private:
  void ExecuteAction() override {}

  std::unique_ptr<llvm::MemoryBuffer> source;

public:
  clang::CompilerInstance compiler;
  bool isReady = false;
};

/// Lists the headers that a source reads, as a rule for make.
class Dependencies : public clang::DependencyFileGenerator {
public:
  using DependencyFileGenerator::DependencyFileGenerator;
  void write(llvm::raw_ostream& stream) { outputDependencyFile(stream); }
  void finishedMainFile(clang::DiagnosticsEngine&) override {}
};

/// A first, silent pass of the preprocessor. Returns the library's `#include` lines.
std::string survey(Job& job) {
  if (const char* encoding = clang::SrcMgr::ContentCache::getInvalidBOM(job.text))
    throw Error(ErrorKind::Value, job.path + " is encoded in " + encoding, "save it as UTF-8");
  if (job.options.verbose && job.dependencies.empty())
    job.log += " clang -cc1 " + llvm::join(clangArguments(job), " ") + ' ' + job.path + '\n';
  clang::IgnoringDiagConsumer silence;
  // If an exception ends the pass, Clang cannot safely be destroyed, so the run is then leaked.
  auto* run = new Run(job, silence, "#include", "");
  std::string library;
  clang::DependencyOutputOptions rule = run->compiler.getDependencyOutputOpts();
  rule.Targets = job.options.dependencyTargets;
  if (rule.Targets.empty()) {
    llvm::SmallString<64> target;
    clang::quoteMakeTarget(job.target, target);
    rule.Targets.emplace_back(target);
  }
  Dependencies dependencies(rule);
  if (run->isReady) {
    dependencies.attachToPreprocessor(run->compiler.getPreprocessor());
    library = libraryIncludes(run->compiler.getPreprocessor());
    job.dependencies.clear();
    llvm::raw_string_ostream stream(job.dependencies);
    dependencies.write(stream);
    for (const std::string& file : dependencies.getDependencies())
      job.headers.insert(std::filesystem::path(file).lexically_normal());
  }
  delete run;
  return library;
}

} // namespace

std::string preprocess(Job& job) {
  survey(job);
  Messages messages(job);
  std::string text;
  if (Run run(job, messages, "#__include_macros", ""); run.isReady) {
    clang::PreprocessorOutputOptions& options = run.compiler.getPreprocessorOutputOpts();
    if (job.options.stage > Stage::Preprocess) // -P and -dM are meant for the user's listing.
      options = clang::PreprocessorOutputOptions();
    options.ShowCPP = !options.ShowMacros;
    llvm::raw_string_ostream stream(text);
    clang::DoPrintPreprocessedInput(run.compiler.getPreprocessor(), &stream, options);
  }
  messages.throwErrors();
  return text;
}

Kernel parse(Job& job, llvm::LLVMContext& context) {
  const std::string library = survey(job);
  Messages messages(job);
  Run run(job, messages, "#include", library);
  messages.throwErrors();
  clang::CompilerInstance& compiler = run.compiler;
  compiler.createASTContext();

  Dialect dialect(compiler, job.options.usePrintf);
  Entry entry;
  auto owned = clang::CreateLLVMCodeGen(compiler, job.path, context);
  clang::CodeGenerator& generator = *owned;
  std::vector<std::unique_ptr<clang::ASTConsumer>> consumers;
  consumers.push_back(cc::enforceLimits(compiler.getPreprocessor(),
                                        [&](clang::Token& token) { dialect.watch(token); }));
  consumers.push_back(checkRestrictions(compiler.getASTContext(), dialect, job.options, entry));
  consumers.push_back(std::move(owned));
  compiler.setASTConsumer(std::make_unique<clang::MultiplexConsumer>(std::move(consumers)));
  compiler.createSema(clang::TU_Complete, nullptr);
  compiler.getSema().addExternalSource(
      declareOnDemand(compiler.getASTContext(), dialect, job.options.arch));
  clang::ParseAST(compiler.getSema());
  messages.throwErrors();

  const clang::PresumedLoc at =
      compiler.getSourceManager().getPresumedLoc(entry.function->getLocation());
  Kernel kernel{.location = {at.getFilename(), at.getLine(), at.getColumn()},
                .parameters = std::move(entry.parameters)};
  kernel.entry = generator.GetModule()->getFunction(generator.GetMangledName(entry.function));
  kernel.module = std::unique_ptr<llvm::Module>(generator.ReleaseModule());
  kernel.declaredTensors = std::ranges::count(kernel.parameters, Type::None, &Parameter::type);
  if (!kernel.entry || kernel.entry->isDeclaration())
    fail(kernel.location, "the entry function has no code");
  return kernel;
}

} // namespace tw::tpc::frontend
