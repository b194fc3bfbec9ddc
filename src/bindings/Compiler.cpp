// tilewright._compiler: the TT-Lang compiler and its options.

#include "ttl/Compiler.h"

#include "bindings/Compilation.h"
#include "bindings/Convert.h"
#include "bindings/Tiles.h"

#include <nanobind/stl/array.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

namespace tw::bindings {
namespace {

namespace nb = nanobind;
using namespace nb::literals;
using namespace ttl;

// These read the classes of ttl/_frontend/ir.py.

TypeSpec toType(nb::handle type) {
  TypeSpec spec = {.kind = nb::cast<TypeSpec::Kind>(type.attr("kind")),
                   .shape = nb::cast<std::vector<int64_t>>(type.attr("shape"))};
  if (!spec.shape.empty()) {
    spec.format = nb::cast<DataFormat>(type.attr("dtype"));
    spec.tile = toTile(nb::cast<TileSides>(type.attr("tile")));
  }
  return spec;
}

uint64_t idOf(nb::handle value) { return reinterpret_cast<uintptr_t>(value.ptr()); }

std::vector<ValueSpec> toValues(nb::handle values) {
  std::vector<ValueSpec> specs;
  for (const nb::handle value : values)
    specs.push_back(
        {idOf(value), toType(value.attr("type")), nb::cast<std::string>(value.attr("name"))});
  return specs;
}

AttributeSpec toAttribute(nb::handle value) {
  if (value.is_none())
    return std::monostate();
  if (nb::isinstance<nb::bool_>(value))
    return nb::cast<bool>(value);
  if (nb::isinstance<nb::int_>(value))
    return nb::cast<int64_t>(value);
  if (nb::isinstance<nb::float_>(value))
    return nb::cast<double>(value);
  if (nb::isinstance<nb::str>(value))
    return nb::cast<std::string>(value);
  if (nb::isinstance<nb::tuple>(value)) {
    if (nb::len(value) == 0 || nb::hasattr(value[0], "__index__"))
      return nb::cast<std::vector<int64_t>>(value);
    if (nb::isinstance<nb::float_>(value[0]))
      return nb::cast<std::vector<double>>(value);
    if (nb::isinstance<nb::str>(value[0]))
      return nb::cast<std::vector<std::string>>(value);
    std::vector<SymbolSpec> symbols;
    for (const nb::handle symbol : value)
      symbols.push_back({nb::cast<std::string>(symbol.attr("name"))});
    return symbols;
  }
  if (nb::hasattr(value, "kind"))
    return toType(value);
  return SymbolSpec{nb::cast<std::string>(value.attr("name"))};
}

OpSpec toOp(nb::handle op) {
  OpSpec spec = {.name = nb::cast<std::string>(op.attr("name")),
                 .location = toLocation(op.attr("location")),
                 .results = toValues(op.attr("results"))};
  for (const nb::handle operand : op.attr("operands"))
    spec.operands.push_back(idOf(operand));
  for (const auto [name, value] : nb::cast<nb::dict>(op.attr("attributes")))
    spec.attributes[nb::cast<std::string>(name)] = toAttribute(value);
  for (const nb::handle region : op.attr("regions")) {
    RegionSpec& converted = spec.regions.emplace_back(toValues(region.attr("arguments")));
    for (const nb::handle inner : region.attr("ops"))
      converted.ops.push_back(toOp(inner));
  }
  return spec;
}

// And these read those of ttl/_resources.py.

Program withResources(Program program, nb::handle semaphores, nb::handle kernels) {
  using Corner = std::array<uint32_t, 2>;
  for (const nb::handle semaphore : semaphores) {
    SemaphoreSpec& spec = program.semaphores.emplace_back(
        nb::cast<uint32_t>(semaphore.attr("id")), nb::cast<uint32_t>(semaphore.attr("initial")));
    for (const nb::handle range : semaphore.attr("ranges"))
      spec.nodes.ranges.push_back({nb::cast<Corner>(range[0]), nb::cast<Corner>(range[1])});
  }
  constexpr const char* kRoles[] = {"reader", "writer", "compute"}; // By KernelRole.
  for (Kernel& kernel : program.kernels) {
    const nb::object given = kernels.attr("get")(kRoles[static_cast<size_t>(kernel.role)]);
    if (given.is_none())
      continue;
    kernel.defines = nb::cast<decltype(kernel.defines)>(given.attr("defines"));
    kernel.runtimeArgs = nb::cast<decltype(kernel.runtimeArgs)>(given.attr("arguments"));
  }
  return program;
}

} // namespace

NB_MODULE(_compiler, module) {
  nb::module_::import_("tilewright._runtime");

  nb::class_<Options>(module, "Options")
      .def(nb::init<>())
      .def("values",
           [](const Options& options) {
             nb::dict values;
             for (const OptionInfo& option : optionTable()) {
               const uint32_t value = option.valueIn(options);
               values[nb::cast(option.pipelineName)] =
                   option.isSwitch() ? nb::cast(value != 0) : nb::cast(value);
             }
             return values;
           })
      .def(
          "apply",
          [](Options& options, const std::vector<std::string>& words, std::string_view origin,
             bool strict, nb::handle location) {
            try {
              applyFlags(options, words, origin, strict ? Unknown::Refuse : Unknown::Ignore);
            } catch (const Error& error) {
              Diagnostic located = error.diagnostic();
              located.location = toLocation(location);
              throw Error(std::move(located));
            }
          },
          "words"_a, "origin"_a, "strict"_a, "location"_a.none());
  module.def("option_help", &optionHelp);
  module.def("with_resources", &withResources, "program"_a, "semaphores"_a, "kernels"_a);

  module.def(
      "compile",
      [](nb::handle operation, const Options& options, std::optional<std::string> initialPath,
         std::optional<std::string> finalPath, bool everyPass, bool locations) {
        Compilation result;
        result.program = compile(
            toOp(operation), options,
            {std::move(initialPath), std::move(finalPath), everyPass, locations}, result.findings);
        return result;
      },
      "module"_a, "options"_a, "initial_path"_a.none(), "final_path"_a.none(), "every_pass"_a,
      "locations"_a);
}

} // namespace tw::bindings
