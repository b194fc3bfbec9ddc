// Clang as a library: source text in, an LLVM module or a diagnostic out.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

namespace llvm {
class LLVMContext;
class Module;
} // namespace llvm

namespace tw::cc {

struct Invocation {
  std::string mainFile;
  std::vector<std::string> arguments; ///< As `clang -cc1` takes them, without the input.
  /// Files that exist only for this compilation, by absolute path. They hide those on disk.
  std::map<std::string, std::string> files;
};

/// Throws `Error` with Clang's first error and its notes.
std::unique_ptr<llvm::Module> compile(const Invocation& invocation, llvm::LLVMContext& context);

} // namespace tw::cc
