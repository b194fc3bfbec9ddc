// tpc-clang, as a library. docs/reference/tpc-c.md describes the language and the options.
#pragma once

#include <string>
#include <vector>

namespace tw::tpc {

struct Compiled {
  std::string object;   ///< The bytes of the ELF file.
  std::string messages; ///< Rendered warnings, remarks and IR dumps.
};

/// Compiles or assembles one file with the options of tpc-clang. Throws `Error`.
Compiled compileFile(const std::string& path, const std::string& march,
                     const std::vector<std::string>& options);

/// The whole program, without its own name among the arguments. Returns its exit status.
int runCompiler(const std::vector<std::string>& arguments);

} // namespace tw::tpc
