// Python values that both modules take.
#pragma once

#include "support/Diagnostic.h"

#include <nanobind/nanobind.h>
#include <nanobind/stl/string.h>

namespace tw::bindings {

/// From a `tilewright._errors.Location`, or None.
inline SourceLocation toLocation(nanobind::handle location) {
  namespace nb = nanobind;
  if (location.is_none())
    return {};
  return {nb::cast<std::string>(location[0]), nb::cast<uint32_t>(location[1]),
          nb::cast<uint32_t>(location[2]), nb::cast<uint32_t>(location[3])};
}

} // namespace tw::bindings
