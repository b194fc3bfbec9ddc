// The kernel API as Clang meets it: its folder, the headers that exist only in memory, and what to
// say when a kernel asks for something that is not there.
#pragma once

#include "cc/Compile.h"

namespace tw::tensix {

const std::string& apiFolder();
bool isApiFile(std::string_view path);

/// By absolute path: the generated part of the compute API, and the other paths under which
/// Metalium has had each header.
const std::map<std::string, std::string>& generatedHeaders();

/// Whether source text may use SFPI or its wrappers.
bool mentionsSfpi(std::string_view text);

/// Tells apart a header that was not included, a part of Metalium that we lack, and a typo, for
/// which Clang's own words are left.
void explainMissing(const cc::Missing& missing, bool inComputeKernel, Diagnostic& error);

/// Moves an error from inside the API to the user's line that caused it.
Diagnostic atUsersLine(Diagnostic error);

} // namespace tw::tensix
