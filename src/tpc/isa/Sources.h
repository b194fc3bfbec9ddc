// The text of a kernel's source files, which an object carries so that it need not name the folder
// that they are in.
#pragma once

#include "tpc/isa/Object.h"

namespace tw::tpc {

inline constexpr std::string_view kSourcesSection = ".tilewright.sources";

/// The contents of that section; empty if the object has no text.
std::string writeSources(const Object& object);
/// Leaves the object without text if the section is damaged, or has another version.
void readSources(std::string_view bytes, Object& object);

/// Lets diagnostics and profiles quote those of the object's files that are not on disk.
void rememberSources(const Object& object);

} // namespace tw::tpc
