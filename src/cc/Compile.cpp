#include "cc/Compile.h"

#include "cc/Gcc17.h"
#include "cc/Limits.h"

#include <clang/Basic/Diagnostic.h>
#include <clang/Basic/DiagnosticLex.h>
#include <clang/Basic/DiagnosticSema.h>
#include <clang/Basic/SourceManager.h>
#include <clang/Basic/Stack.h>
#include <clang/CodeGen/CodeGenAction.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/CompilerInvocation.h>
#include <clang/Frontend/MultiplexConsumer.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/VirtualFileSystem.h>
#include <llvm/Support/thread.h>

#include <optional>

namespace tw::cc {
namespace {

constexpr size_t kMostNotes = 8;

/// These messages quote what is missing, and then where it was sought.
std::optional<Missing> missingIn(unsigned id, llvm::StringRef message) {
  namespace diag = clang::diag;
  const auto [name, rest] = message.split('\'').second.split('\'');
  switch (id) {
  case diag::err_pp_file_not_found:
    return Missing{Missing::Kind::Header, name.str()};
  case diag::err_no_template:
  case diag::err_no_template_suggest:
  case diag::err_undeclared_use:
  case diag::err_undeclared_use_suggest:
  case diag::err_undeclared_var_use:
  case diag::err_undeclared_var_use_suggest:
  case diag::err_unknown_typename:
  case diag::err_unknown_typename_suggest:
    return Missing{Missing::Kind::Name, name.str()};
  case diag::err_no_member:
  case diag::err_no_member_suggest:
  case diag::err_no_member_template:
  case diag::err_no_member_template_suggest:
  case diag::err_typename_nested_not_found:
  case diag::err_unknown_nested_typename_suggest:
    return Missing{Missing::Kind::Name, name.str(),
                   rest.split(';').first.split('\'').second.split('\'').first.str()};
  default:
    return std::nullopt;
  }
}

/// Keeps the first error and the notes attached to it; later errors mostly follow from it.
class FirstError : public clang::DiagnosticConsumer {
public:
  explicit FirstError(const Invocation& invocation) : invocation(invocation) {}

  void HandleDiagnostic(clang::DiagnosticsEngine::Level level,
                        const clang::Diagnostic& reported) override {
    DiagnosticConsumer::HandleDiagnostic(level, reported);
    llvm::SmallString<128> text;
    reported.FormatDiagnostic(text);
    if (level == clang::DiagnosticsEngine::Note) {
      if (takesNotes)
        addNote({locationOf(placeOf(reported, reported.getLocation())), text.str().str()});
      return;
    }
    takesNotes = !error && level >= clang::DiagnosticsEngine::Error;
    const bool warns = level == clang::DiagnosticsEngine::Warning && invocation.onWarning;
    if (!takesNotes && !warns)
      return;
    Diagnostic found = {.location = locationOf(placeOf(reported, reported.getLocation())),
                        .message = text.str().str()};
    if (warns) {
      found.notes = inclusionsOf(reported);
      invocation.onWarning(
          reported.getDiags()->getDiagnosticIDs()->getWarningOptionForDiag(reported.getID()),
          std::move(found));
      return;
    }
    error = std::move(found);
    missing = missingIn(reported.getID(), text);
    inclusions = inclusionsOf(reported);
  }

  std::optional<Diagnostic> error;
  std::optional<Missing> missing;
  std::vector<Note> inclusions;

private:
  static clang::PresumedLoc placeOf(const clang::Diagnostic& reported,
                                    clang::SourceLocation location) {
    if (!reported.hasSourceManager() || location.isInvalid())
      return {};
    return reported.getSourceManager().getPresumedLoc(location);
  }

  static SourceLocation locationOf(clang::PresumedLoc place) {
    if (place.isInvalid())
      return {};
    return {.file = place.getFilename(), .line = place.getLine(), .column = place.getColumn()};
  }

  static std::vector<Note> inclusionsOf(const clang::Diagnostic& reported) {
    std::vector<Note> notes;
    clang::PresumedLoc place = placeOf(reported, reported.getLocation());
    while (place.isValid() && (place = placeOf(reported, place.getIncludeLoc())).isValid() &&
           notes.size() < kMostNotes)
      if (llvm::StringRef(place.getFilename()) != "<built-in>")
        notes.push_back({locationOf(place), "included from here"});
    return notes;
  }

  /// Of a long chain of instantiations, the last is the one that the user wrote.
  void addNote(Note note) {
    if (error->notes.size() == kMostNotes)
      error->notes.pop_back();
    error->notes.push_back(std::move(note));
  }

  const Invocation& invocation;
  bool takesNotes = false;
};

namespace vfs = llvm::vfs;

/// Clang compiles the very bytes that the invocation has been told of.
class WatchedDisk : public vfs::ProxyFileSystem {
public:
  explicit WatchedDisk(const Invocation& invocation)
      : ProxyFileSystem(vfs::getRealFileSystem()), invocation(invocation) {}

  /// An overlay cannot do without one, and the process's may have been removed.
  llvm::ErrorOr<std::string> getCurrentWorkingDirectory() const override {
    const auto real = ProxyFileSystem::getCurrentWorkingDirectory();
    return real ? *real : "/";
  }

  llvm::ErrorOr<vfs::Status> status(const llvm::Twine& path) override {
    auto found = ProxyFileSystem::status(path);
    if (!found && invocation.onLookup)
      invocation.onLookup(path.str(), std::nullopt);
    return found;
  }

  llvm::ErrorOr<std::unique_ptr<vfs::File>> openFileForRead(const llvm::Twine& path) override {
    const auto found = status(path);
    if (!found || !found->isRegularFile() || !invocation.onLookup)
      return ProxyFileSystem::openFileForRead(path);
    auto contents = getUnderlyingFS().getBufferForFile(path, -1, true, true);
    if (!contents)
      return contents.getError();
    invocation.onLookup(path.str(), (*contents)->getBuffer());
    return std::make_unique<Snapshot>(*found, std::move(*contents));
  }

private:
  struct Snapshot : vfs::File {
    Snapshot(const vfs::Status& found, std::unique_ptr<llvm::MemoryBuffer> read)
        : found(vfs::Status::copyWithNewSize(found, read->getBufferSize())),
          contents(std::move(read)) {}

    llvm::ErrorOr<vfs::Status> status() override { return found; }
    llvm::ErrorOr<std::unique_ptr<llvm::MemoryBuffer>> getBuffer(const llvm::Twine& name, int64_t,
                                                                 bool, bool) override {
      return llvm::MemoryBuffer::getMemBufferCopy(contents->getBuffer(), name);
    }
    std::error_code close() override { return {}; }

    vfs::Status found;
    std::unique_ptr<llvm::MemoryBuffer> contents;
  };

  const Invocation& invocation;
};

class Action : public clang::EmitLLVMOnlyAction {
public:
  Action(const Invocation& invocation, llvm::LLVMContext& context)
      : EmitLLVMOnlyAction(&context), invocation(invocation) {}

private:
  std::unique_ptr<clang::ASTConsumer> CreateASTConsumer(clang::CompilerInstance& compiler,
                                                        llvm::StringRef file) override {
    std::vector<std::unique_ptr<clang::ASTConsumer>> consumers;
    consumers.push_back(enforceLimits(compiler.getPreprocessor()));
    if (invocation.mustSuitGcc17)
      consumers.push_back(warnForGcc17(invocation.mustSuitGcc17));
    consumers.push_back(EmitLLVMOnlyAction::CreateASTConsumer(compiler, file));
    return std::make_unique<clang::MultiplexConsumer>(std::move(consumers));
  }

  const Invocation& invocation;
};

llvm::IntrusiveRefCntPtr<vfs::FileSystem> fileSystemOf(const Invocation& invocation) {
  auto memory = llvm::makeIntrusiveRefCnt<vfs::InMemoryFileSystem>();
  auto overlay = llvm::makeIntrusiveRefCnt<vfs::OverlayFileSystem>(
      llvm::makeIntrusiveRefCnt<WatchedDisk>(invocation));
  overlay->pushOverlay(memory);
  for (const auto& [path, text] : invocation.files)
    memory->addFile(path, 0, llvm::MemoryBuffer::getMemBuffer(text, path));
  return overlay;
}

} // namespace

void onLargeStack(const std::function<void()>& work) {
  constexpr unsigned kStackBytes = 512 << 20; // Of addresses; only what is used takes memory.
  std::exception_ptr thrown;
  llvm::thread(std::optional(kStackBytes), [&] {
    // Clang moves to a small stack of its own when it has used just under the size that it
    // expects. Starting beyond that size keeps it on this one.
    clang::noteBottomOfStack();
    [[maybe_unused]] void* volatile skipped = __builtin_alloca(2 * clang::DesiredStackSize);
    try {
      work();
    } catch (...) {
      thrown = std::current_exception();
    }
  }).join();
  if (thrown)
    std::rethrow_exception(thrown);
}

std::unique_ptr<llvm::Module> compile(const Invocation& invocation, llvm::LLVMContext& context) {
  // Clang refuses these encodings in a header, but crashes on them in the main file.
  if (const auto main = invocation.files.find(invocation.mainFile); main != invocation.files.end())
    if (const char* encoding = clang::SrcMgr::ContentCache::getInvalidBOM(main->second))
      throw Error(ErrorKind::Value, invocation.mainFile + " is encoded in " + encoding,
                  "save it as UTF-8");

  std::vector<const char*> arguments = {"-fno-caret-diagnostics", "-ferror-limit", "1"};
  for (const std::string& argument : invocation.arguments)
    arguments.push_back(argument.c_str());
  arguments.push_back(invocation.mainFile.c_str());

  FirstError errors(invocation);
  clang::DiagnosticOptions options;
  clang::DiagnosticsEngine engine(clang::DiagnosticIDs::create(), options, &errors, false);
  auto parsed = std::make_shared<clang::CompilerInvocation>();
  std::unique_ptr<llvm::Module> module;
  if (clang::CompilerInvocation::CreateFromArgs(*parsed, arguments, engine)) {
    clang::CompilerInstance compiler(parsed);
    compiler.createVirtualFileSystem(fileSystemOf(invocation));
    compiler.createDiagnostics(&errors, false);
    Action action(invocation, context);
    if (compiler.ExecuteAction(action))
      module = action.takeModule();
  }
  if (errors.error) {
    if (errors.missing && invocation.onMissing)
      invocation.onMissing(*errors.missing, *errors.error);
    llvm::append_range(errors.error->notes, errors.inclusions);
    throw Error(std::move(*errors.error));
  }
  if (!module)
    throw Error(ErrorKind::Runtime, "Clang produced nothing for " + invocation.mainFile);
  return module;
}

} // namespace tw::cc
