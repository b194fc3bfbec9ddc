// The compute headers that exist only inside the JIT: those of the SFPU functions, written from the
// table of tile functions, and the paths by which other generations of the API know each header.
#pragma once

#include <map>
#include <string>

namespace tw::tensix {

/// Text by path under device/metalium/.
std::map<std::string, std::string> generatedComputeHeaders();

/// The text of a header that Metalium no longer has at `path`.
std::string removedHeader(std::string_view path, std::string_view successor);

} // namespace tw::tensix
