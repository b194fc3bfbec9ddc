// The text of source files that are not on disk, such as those that a TPC object carries.
#pragma once

#include <istream>
#include <memory>
#include <string>

namespace tw {

/// Replaces any earlier text of that name.
void rememberSource(const std::string& file, const std::string& text);

/// The file on disk, or else its remembered text, or else an empty stream.
std::unique_ptr<std::istream> openSource(const std::string& file);

} // namespace tw
