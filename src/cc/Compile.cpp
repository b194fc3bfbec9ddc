#include "cc/Compile.h"

#include "support/Diagnostic.h"

#include <clang/Basic/Diagnostic.h>
#include <clang/Basic/SourceManager.h>
#include <clang/CodeGen/CodeGenAction.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/CompilerInvocation.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/VirtualFileSystem.h>

#include <optional>

namespace tw::cc {
namespace {

/// Keeps the first error and the notes attached to it; later errors mostly follow from it.
class FirstError : public clang::DiagnosticConsumer {
public:
  void HandleDiagnostic(clang::DiagnosticsEngine::Level level,
                        const clang::Diagnostic& reported) override {
    DiagnosticConsumer::HandleDiagnostic(level, reported);
    llvm::SmallString<128> text;
    reported.FormatDiagnostic(text);
    if (level == clang::DiagnosticsEngine::Note) {
      if (error && takesNotes)
        error->notes.push_back({locationOf(reported), text.str().str()});
      return;
    }
    takesNotes = !error && level >= clang::DiagnosticsEngine::Error;
    if (takesNotes)
      error = Diagnostic{.location = locationOf(reported), .message = text.str().str()};
  }

  std::optional<Diagnostic> error;

private:
  static SourceLocation locationOf(const clang::Diagnostic& reported) {
    if (!reported.hasSourceManager() || reported.getLocation().isInvalid())
      return {};
    const clang::PresumedLoc place =
        reported.getSourceManager().getPresumedLoc(reported.getLocation());
    if (place.isInvalid())
      return {};
    return {.file = place.getFilename(), .line = place.getLine(), .column = place.getColumn()};
  }

  bool takesNotes = false;
};

llvm::IntrusiveRefCntPtr<llvm::vfs::FileSystem> fileSystemOf(const Invocation& invocation) {
  auto memory = llvm::makeIntrusiveRefCnt<llvm::vfs::InMemoryFileSystem>();
  auto overlay =
      llvm::makeIntrusiveRefCnt<llvm::vfs::OverlayFileSystem>(llvm::vfs::getRealFileSystem());
  overlay->pushOverlay(memory);
  for (const auto& [path, text] : invocation.files)
    memory->addFile(path, 0, llvm::MemoryBuffer::getMemBuffer(text, path));
  return overlay;
}

} // namespace

std::unique_ptr<llvm::Module> compile(const Invocation& invocation, llvm::LLVMContext& context) {
  std::vector<const char*> arguments = {"-fno-caret-diagnostics"};
  for (const std::string& argument : invocation.arguments)
    arguments.push_back(argument.c_str());
  arguments.push_back(invocation.mainFile.c_str());

  FirstError errors;
  clang::DiagnosticOptions options;
  clang::DiagnosticsEngine engine(clang::DiagnosticIDs::create(), options, &errors, false);
  auto parsed = std::make_shared<clang::CompilerInvocation>();
  std::unique_ptr<llvm::Module> module;
  if (clang::CompilerInvocation::CreateFromArgs(*parsed, arguments, engine)) {
    clang::CompilerInstance compiler(parsed);
    compiler.createVirtualFileSystem(fileSystemOf(invocation));
    compiler.createDiagnostics(&errors, false);
    clang::EmitLLVMOnlyAction action(&context);
    if (compiler.ExecuteAction(action))
      module = action.takeModule();
  }
  if (errors.error)
    throw Error(std::move(*errors.error));
  if (!module)
    throw Error(ErrorKind::Runtime, "Clang produced nothing for " + invocation.mainFile);
  return module;
}

} // namespace tw::cc
