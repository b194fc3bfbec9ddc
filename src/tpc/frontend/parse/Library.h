// Decides which files of device/tpc/library a source needs, so that the others cost nothing.
#pragma once

#include <clang/Lex/Preprocessor.h>

namespace tw::tpc::frontend {

/// Runs the preprocessor to the end of the source, and returns the directives that bring in the
/// functions that it names. Throws if its macros expand without bounds.
std::string libraryIncludes(clang::Preprocessor& preprocessor);

/// The functions that the library defines for some generation.
std::vector<std::string> libraryNames();

} // namespace tw::tpc::frontend
