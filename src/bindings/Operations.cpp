#include "bindings/Operations.h"

#include "bindings/Convert.h"
#include "ops/framework/Session.h"
#include "ops/kits/formula/Activation.h"

#include <nanobind/stl/array.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/vector.h>

namespace tw::bindings {
namespace {

namespace nb = nanobind;
using ops::Value;

template <typename... Types>
std::optional<Value> asOneOf(nb::handle object) {
  std::optional<Value> value;
  ((nb::isinstance<Types>(object) && (value.emplace(nb::cast<Types>(object)), true)) || ...);
  return value;
}

/// `object` has been through tilewright.ttnn._arguments.lower.
Value toValue(nb::handle object) {
  if (object.is_none())
    return {};
  if (nb::isinstance<nb::bool_>(object))
    return nb::cast<bool>(object);
  if (nb::isinstance<nb::int_>(object))
    return nb::cast<int64_t>(object);
  if (nb::isinstance<nb::float_>(object))
    return nb::cast<double>(object);
  if (nb::isinstance<nb::str>(object))
    return nb::cast<std::string>(object);
  if (nb::isinstance<nb::list>(object)) {
    Value::List items;
    for (const nb::handle item : object)
      items.push_back(toValue(item));
    return items;
  }
  if (object.type().is(nb::type<DataFormat>()))
    return nb::cast<DataFormat>(object);
  if (object.type().is(nb::type<ops::Layout>()))
    return nb::cast<ops::Layout>(object);
  if (nb::isinstance<ops::Tensor>(object)) {
    const auto& held = nb::cast<const ops::Tensor&>(object);
    const bool isAlone = held.owners() == 1;
    ops::Tensor tensor = held;
    tensor.cameAlone = isAlone;
    return tensor;
  }
  if (nb::isinstance<ops::Device>(object))
    return nb::cast<ops::Device&>(object).shared_from_this();
  return asOneOf<ops::MemoryConfig, ops::ComputeKernelConfig, ops::GlobalSemaphore, ops::Opaque,
                 ops::Instance>(object)
      .value();
}

template <typename... Types>
nb::object objectOfOneOf(const Value& value) {
  nb::object object;
  ((value.get<Types>() && (object = nb::cast(*value.get<Types>(), nb::rv_policy::copy), true)) ||
   ...);
  if (!object)
    throw Error(ErrorKind::Type, "an operation cannot return " + value.description());
  return object;
}

/// tilewright.ttnn._arguments.wrap completes it.
nb::object toObject(const Value& value) {
  if (value.isNone())
    return nb::none();
  const auto* list = value.get<Value::List>();
  if (!list)
    return objectOfOneOf<ops::Tensor, bool, int64_t, double, std::string, DataFormat, ops::Layout,
                         ops::MemoryConfig, ops::Instance>(value);
  nb::list items;
  for (const Value& item : *list)
    items.append(toObject(item));
  return items;
}

ops::Keywords toKeywords(const nb::dict& keywords) {
  ops::Keywords named;
  for (const auto [keyword, value] : keywords)
    named.emplace_back(nb::cast<std::string>(keyword), toValue(value));
  return named;
}

Value deliverShared(std::string_view name, std::span<const Value> results,
                    const ops::Keywords& shared, const ops::Session& session) {
  return ops::deliverShared(name, results.front(), shared, session);
}

/// `host` has the methods of tilewright.ttnn._operation._Host.
template <auto Entry>
nb::object invoke(const std::string& name, const nb::list& arguments, const nb::dict& keywords,
                  const tensix::LaunchOptions& options, nb::handle host) {
  const Value values = toValue(arguments);
  const ops::Keywords named = toKeywords(keywords);
  const ops::Session session = {
      .options = talkingToPython(options),
      .defaultDevice =
          [&] {
            const nb::gil_scoped_acquire gil;
            return nb::cast<ops::Device&>(host.attr("default_device")()).shared_from_this();
          },
      .compileTpc =
          [&](const ops::TpcProgram& program) {
            const nb::gil_scoped_acquire gil;
            const auto object = nb::cast<nb::bytes>(
                host.attr("compile_tpc")(bytesOf(program.path), program.march, program.options));
            return std::string(object.c_str(), object.size());
          },
      .afterLaunch =
          [&](std::vector<trace::Report> reports) {
            const nb::gil_scoped_acquire gil;
            host.attr("after_launch")(std::move(reports));
          },
      .wantsTiles =
          [&] {
            const nb::gil_scoped_acquire gil;
            host.attr("wants_tiles") = true;
          }};
  Value result;
  try {
    const nb::gil_scoped_release released;
    result = Entry(name, *values.get<Value::List>(), named, session);
  } catch (const Error& error) {
    Diagnostic fault = error.diagnostic();
    if (fault.location.known())
      fault.notes.push_back(
          {toLocation(nb::module_::import_("tilewright._errors").attr("user_location")()),
           "in this call of " + name});
    throw Error(std::move(fault));
  }
  return toObject(result);
}

void bindArguments(nb::module_& module) {
  nb::class_<ops::ComputeKernelConfig>(module, "ComputeKernelConfig")
      .def("__init__", [](ops::ComputeKernelConfig* self, uint8_t phases, bool approximate,
                          bool fp32Dst, bool packerAccumulates, bool fullSync) {
        new (self) ops::ComputeKernelConfig{static_cast<MathFidelity>(phases), approximate, fp32Dst,
                                            packerAccumulates, fullSync};
      });
  nb::class_<ops::Opaque>(module, "Opaque").def(nb::init<std::string>());
}

void bindTypes(nb::module_& module) {
  using ops::Instance, ops::TypeInfo;
  nb::class_<Instance>(module, "Instance")
      .def("__init__",
           [](Instance* self, std::string type, const nb::list& members) {
             new (self) Instance{std::move(type), *toValue(members).get<Value::List>()};
           })
      .def_ro("type", &Instance::type)
      .def_prop_ro("members", [](const Instance& instance) { return toObject(instance.members); });
  nb::class_<TypeInfo>(module, "TypeInfo")
      .def_ro("names", &TypeInfo::names)
      .def_ro("doc", &TypeInfo::doc)
      .def_ro("enumerators", &TypeInfo::enumerators)
      .def_prop_ro("members",
                   [](const TypeInfo& type) {
                     nb::list members;
                     for (const TypeInfo::Member& member : type.members)
                       members.append(nb::make_tuple(member.name, member.type.name()));
                     return members;
                   })
      .def_prop_ro("defaults",
                   [](const TypeInfo& type) {
                     nb::dict defaults;
                     for (const TypeInfo::Member& member : type.members)
                       if (member.byDefault)
                         defaults[member.name.c_str()] = toObject(*member.byDefault);
                     return defaults;
                   })
      .def(
          "check",
          [](const TypeInfo& type, size_t index, nb::handle value) {
            ops::checkMember(type, index, toValue(value));
          },
          nb::arg("index"), nb::arg("value").none());
  module.def("registered_types", &ops::registeredTypes, nb::rv_policy::reference);
}

/// A launch holds the cache while it takes the GIL, so the cache is never awaited with the GIL.
template <typename Use>
auto withCache(ops::Device& device, Use use) {
  const nb::gil_scoped_release released;
  const std::scoped_lock lock(device.programCache().mutex);
  return use(device.programCache());
}

void bindCache(nb::module_& module) {
  using ops::Device;
  using ops::ProgramCache;
  module.def("cached_programs", [](Device& device) {
    return withCache(device, [](ProgramCache& cache) { return cache.programs.size(); });
  });
  module.def("clear_cache", [](Device& device) {
    withCache(device, [](ProgramCache& cache) { cache.programs.clear(); });
  });
  module.def("enable_cache", [](Device& device, bool on) {
    withCache(device, [&](ProgramCache& cache) { cache.enabled = on; });
  });
  module.def("allow_misses", [](Device& device, bool on) {
    withCache(device, [&](ProgramCache& cache) { cache.missesAllowed = on; });
  });
}

} // namespace

void bindOperations(nb::module_& module) {
  using ops::OperationInfo;
  bindArguments(module);
  bindTypes(module);
  bindCache(module);
  nb::class_<OperationInfo>(module, "OperationInfo")
      .def_ro("names", &OperationInfo::names)
      .def_ro("doc", &OperationInfo::doc)
      .def_ro("parameters", &OperationInfo::parameters)
      .def_ro("overwritten", &OperationInfo::overwritten)
      .def_ro("spans_mesh", &OperationInfo::spansMesh)
      .def_ro("keyword_aliases", &OperationInfo::keywordAliases);
  module.def("registered_operations", &ops::registeredOperations);
  module.def("load_operations",
             [](const nb::bytes& path) { ops::loadOperations({path.c_str(), path.size()}); });
  module.def("invoke", &invoke<ops::invoke>);
  module.def("activation_names", [] {
    ops::registeredOperations(); // They register their activations.
    return ops::activationNames();
  });
  module.def("shared_keywords", &ops::sharedKeywords);
  module.def("check_shared",
             [](const std::string& name, const nb::dict& tensors, const nb::dict& shared) {
               ops::checkShared(name, toKeywords(tensors), toKeywords(shared));
             });
  module.def("deliver_shared", &invoke<deliverShared>);
}

} // namespace tw::bindings
