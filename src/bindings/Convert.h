// Python values that several modules take or give.
#pragma once

#include "support/Diagnostic.h"

#include <nanobind/nanobind.h>
#include <nanobind/stl/string.h>

namespace tw::bindings {

inline nanobind::bytes bytesOf(std::string_view text) {
  return nanobind::bytes(text.data(), text.size());
}

/// From a `tilewright._errors.Location`, or None.
inline SourceLocation toLocation(nanobind::handle location) {
  namespace nb = nanobind;
  if (location.is_none())
    return {};
  return {nb::cast<std::string>(location[0]), nb::cast<uint32_t>(location[1]),
          nb::cast<uint32_t>(location[2]), nb::cast<uint32_t>(location[3])};
}

} // namespace tw::bindings
