// tilewright._tpc_compiler: tpc-clang, in a module of its own because it loads Clang.

#include "tpc/frontend/Driver.h"

#include <nanobind/nanobind.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

namespace tw::bindings {

namespace nb = nanobind;

NB_MODULE(_tpc_compiler, module) {
  nb::module_::import_("tilewright._runtime");
  module.def("compile", [](const nb::bytes& path, const std::string& march,
                           const std::vector<nb::bytes>& options) {
    std::vector<std::string> words;
    words.reserve(options.size());
    for (const nb::bytes& option : options)
      words.emplace_back(option.c_str(), option.size());
    const auto [object, messages] = tpc::compileFile({path.c_str(), path.size()}, march, words);
    return nb::make_tuple(nb::bytes(object.data(), object.size()),
                          nb::bytes(messages.data(), messages.size()));
  });
}

} // namespace tw::bindings
