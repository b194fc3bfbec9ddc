// Clang as a library: source text in, an LLVM module or a diagnostic out.
#pragma once

#include "support/Diagnostic.h"

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace llvm {
class LLVMContext;
class Module;
} // namespace llvm

namespace tw::cc {

/// What an error says was not found.
struct Missing {
  enum class Kind : uint8_t { Name, Header };

  Kind kind;
  std::string name;
  std::string scope; ///< The class or namespace in which a name was sought, if one was given.
};

struct Invocation {
  std::string mainFile;
  std::vector<std::string> arguments; ///< As `clang -cc1` takes them, without the input.
  /// Files that exist only for this compilation, by absolute path. They hide those on disk.
  std::map<std::string, std::string> files;
  /// Told of each file that is read from disk, and of each path that is sought there in vain.
  std::function<void(const std::string& path, std::optional<std::string_view> contents)> onLookup;
  /// May reword the error.
  std::function<void(const Missing&, Diagnostic&)> onMissing;
  /// Told of each warning that the arguments turn on, with the name of its -W flag.
  std::function<void(std::string_view flag, Diagnostic)> onWarning;
  /// If set, the files that it accepts also draw the warnings of Gcc17.h.
  std::function<bool(std::string_view path)> mustSuitGcc17;
};

/// Clang and LLVM recurse over their input. This runs `work` on a stack that holds any input
/// within the limits that `compile` enforces, and passes on what it throws.
void onLargeStack(const std::function<void()>& work);

/// Call it within `onLargeStack`. Throws `Error` with Clang's first error, its notes, and the
/// `#include` lines that led to it.
std::unique_ptr<llvm::Module> compile(const Invocation& invocation, llvm::LLVMContext& context);

} // namespace tw::cc
