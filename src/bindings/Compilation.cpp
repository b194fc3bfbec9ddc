#include "bindings/Compilation.h"

#include "bindings/Checks.h"
#include "support/Checks.h"
#include "support/DiskCache.h"
#include "support/Serialize.h"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>

namespace tw::bindings {

void bindCompilation(nanobind::module_& module) {
  namespace nb = nanobind;
  nb::class_<Compilation>(module, "Compilation")
      .def_ro("program", &Compilation::program)
      .def("report",
           [](const Compilation& compilation, const Severities& severities) {
             for (const Diagnostic& finding : compilation.findings)
               if (const auto warning = severities.judge(checkNamed(finding.check), finding))
                 issueWarning(*warning);
           })
      .def("store", [](const Compilation& compilation,
                       std::string_view key) { CacheEntry(key).store(toBytes(compilation)); })
      .def_static("load", [](std::string_view key) -> std::optional<Compilation> {
        if (std::optional<std::string> bytes = CacheEntry(key).load())
          return fromBytes<Compilation>(std::move(*bytes));
        return std::nullopt;
      });
}

} // namespace tw::bindings
