#include "bindings/Compilation.h"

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
      .def("warn",
           [](const Compilation& compilation) {
             const nb::object warn = nb::module_::import_("warnings").attr("warn_explicit");
             for (const Diagnostic& warning : compilation.warnings)
               warn(warning.message + "; " + warning.hint, nb::handle(PyExc_UserWarning),
                    warning.location.file, warning.location.line);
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
