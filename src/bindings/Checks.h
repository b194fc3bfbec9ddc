// Diagnostics and their severities, as Python meets them.
#pragma once

#include "support/Diagnostic.h"

#include <nanobind/nanobind.h>

namespace tw::bindings {

/// Kernels may print and hold any bytes.
nanobind::str toText(std::string_view bytes);

/// Python knows the lines of notebook cells too, and how each file is encoded.
std::string renderWithPythonSources(const Diagnostic& diagnostic);

/// As a Python warning.
void issueWarning(const Diagnostic& warning);

void bindChecks(nanobind::module_& module);

/// Its message, location, notes and hint, as `tilewright.Error` takes them.
nanobind::tuple detailsOf(const Diagnostic& diagnostic);

} // namespace tw::bindings
