#include "tpc/glue/KernelLibrary.h"

#include "support/Text.h"
#include "support/host/Probe.h"

#include <algorithm>
#include <cstring>

namespace tw::tpc::glue {
namespace {

namespace api = tpc_lib_api;

constexpr uint32_t kMostGuids = 1 << 20;

host::Library open(const std::filesystem::path& path) try {
  return {std::filesystem::absolute(path), host::Library::Binding::Now};
} catch (const std::runtime_error& error) {
  throw Error(ErrorKind::Value, concat("cannot load the kernel library: ", error.what()));
}

template <typename Function>
Function exported(const host::Library& library, const char* name) {
  return reinterpret_cast<Function>(library.symbol(name));
}

const Device& deviceNamed(const std::string& march) {
  return *std::ranges::find(devices(), name(parseArch(march)), &Device::march);
}

uint8_t dimsUpTo(size_t rank) { return (1U << std::max<size_t>(rank, 1)) - 1; }

sim::Array auxiliaryArray(Node& node, size_t index) {
  const Instance& instance = node.instance;
  const auto& [type, sizes, isScratch] = instance.auxiliaries[index];
  const std::string subject = concat("gives auxiliary tensor ", index);
  if (type == Type::None)
    instance.refuse(subject + " a type that the simulator's tensors cannot have");
  if (sizes.empty() || sizes.size() > kDims)
    instance.refuse(concat(subject, ' ', sizes.size(), " dimensions, and it needs from 1 to 5"));
  sim::Array array{.type = type, .writable = isScratch, .checkedDims = dimsUpTo(sizes.size())};
  uint64_t elements = 1;
  for (size_t dim = 0; dim < sizes.size(); ++dim) {
    elements *= sizes[dim];
    if (std::max(sizes[dim], elements) > INT32_MAX)
      instance.refuse(concat(subject, " more than ", INT32_MAX, " elements"));
    array.sizes[dim] = sizes[dim];
  }
  std::vector<std::byte>& bytes = node.storage[index];
  if (isScratch)
    bytes.assign(array.bytes(), {});
  if (bytes.size() < array.bytes())
    instance.refuse(
        concat(subject, ' ', counted(array.bytes(), "byte"), ", and has asked for ", bytes.size()),
        "set its bufferSize, and return GLUE_INSUFFICIENT_AUX_BUFFER_SIZE");
  array.data = bytes.data();
  return array;
}

/// A graph compiler copies the input first too, unless nothing else reads it.
void share(const Instance& instance, sim::Array& input, const sim::Array& output) {
  if (input.sizes != output.sizes || laneBytes(input.type) != laneBytes(output.type))
    instance.refuse("binds an output to an input of another shape or width");
  copyElements(input, output);
  input.data = output.data;
  input.strides = output.strides;
  input.writable = true;
}

void addArrays(Node& node, const Request& request) {
  const Instance& instance = node.instance;
  for (const auto* operands : {&request.inputs, &request.outputs})
    for (const auto& [array, rank] : *operands)
      node.arrays.emplace_back(array).checkedDims = dimsUpTo(rank);
  for (size_t i = 0; i < instance.auxiliaries.size(); ++i)
    node.arrays.push_back(auxiliaryArray(node, i));
  for (size_t i = 0; i < instance.inputs.size(); ++i)
    node.arrays[i].padding = instance.inputs[i].padding.value_or(0);
  for (size_t i = 0; i < instance.outputs.size(); ++i)
    if (const std::optional<uint32_t> input = instance.outputs[i].sharedInput)
      share(instance, node.arrays[*input], request.outputs[i].array);
}

} // namespace

KernelLibrary::KernelLibrary(const std::filesystem::path& path)
    : path(path), library(open(path)),
      getGuids(exported<api::pfnGetKernelGuids>(library, KERNEL_GUIDS_ENTRY_POINT_NAME)),
      instantiateKernel(
          exported<api::pfnInstantiateTpcKernel>(library, KERNEL_INSTANTIATION_ENTRY_POINT_NAME)),
      getNames(exported<gcapi::pfnGetKernelNames>(library, KERNEL_NAMES_ENTRY_POINT_NAME)),
      instantiateOldKernel(
          exported<gcapi::pfnHabanaKernel>(library, KERNEL_QUERY_ENTRY_POINT_NAME)) {
  if (!instantiateKernel)
    getGuids = nullptr;
  if (!getGuids && !(getNames && instantiateOldKernel))
    throw Error(ErrorKind::Value, concat('\'', this->path, "' is not a library of TPC kernels"),
                "one exports GetKernelGuids and InstantiateTpcKernel, or GetKernelNames and "
                "HabanaKernel, with C linkage");
}

std::vector<std::string> KernelLibrary::guidsOn(const Device& device) const {
  if (getGuids && !device.id)
    return {};
  uint32_t count = 0;
  // Some libraries fail for a device that they do not serve.
  const bool serves = getGuids ? getGuids(*device.id, &count, nullptr) == api::GLUE_SUCCESS
                               : getNames(nullptr, &count, device.oldId) == gcapi::GLUE_SUCCESS;
  if (!serves || count == 0)
    return {};
  if (count > kMostGuids)
    throw Error(ErrorKind::Value, concat('\'', path, "' claims to have ", count, " kernels"));
  std::vector<api::GuidInfo> entries(count);
  std::vector<char*> names(count);
  std::ranges::transform(entries, names.begin(), [](api::GuidInfo& entry) { return entry.name; });
  if (getGuids)
    getGuids(*device.id, &count, entries.data());
  else
    getNames(names.data(), &count, device.oldId);
  std::vector<std::string> found;
  for (const char* name : names)
    if (*name != '\0')
      found.emplace_back(name, strnlen(name, api::MAX_NODE_NAME));
  return found;
}

std::vector<std::string> KernelLibrary::guids(const std::optional<std::string>& march) const {
  if (march)
    return guidsOn(deviceNamed(*march));
  std::vector<std::string> all;
  std::set<std::string> seen;
  for (const Device& device : devices())
    for (const std::string& guid : guidsOn(device))
      if (seen.insert(guid).second)
        all.push_back(guid);
  return all;
}

const Device& KernelLibrary::deviceFor(const Request& request) const {
  std::vector<std::string_view> others;
  for (const Device& device : devices()) {
    if (std::ranges::count(guidsOn(device), request.guid) == 0)
      continue;
    if (!request.march || &device == &deviceNamed(*request.march))
      return device;
    others.push_back(device.march);
  }
  throw Error(ErrorKind::Value,
              concat('\'', path, "' has no kernel '", request.guid, '\'',
                     request.march ? " for " + *request.march : ""),
              others.empty() ? "guids() lists its kernels"
                             : "it has one for " + joined(others, ", "));
}

Node KernelLibrary::ask(const Request& request, const Device& device, void* params) const {
  return getGuids ? exchange(instantiateKernel, request, device, params)
                  : exchange(instantiateOldKernel, request, device, params);
}

/// Glue seldom looks at the size of its parameters before it reads them.
void KernelLibrary::probe(const Request& request, const Device& device) {
  const size_t size = request.params.size();
  if (probed.contains({request.guid, size}))
    return;
  const host::Outcome outcome =
      host::probe(request.params, [&](void* params) { ask(request, device, params); });
  if (outcome == host::Outcome::Crashes)
    throw Error(ErrorKind::Value,
                concat("the glue of '", request.guid, "' crashes when it is given ",
                       counted(size, "byte"), " of parameters"),
                "pass the whole structure that it reads from nodeParams");
  if (outcome == host::Outcome::Returns)
    probed.emplace(request.guid, size);
}

Node KernelLibrary::instantiate(const Request& request) {
  const std::scoped_lock lock(mutex);
  for (size_t i = 0; i < request.outputs.size(); ++i)
    if (!request.outputs[i].array.writable)
      throw Error(ErrorKind::Value, concat("output ", i, " is read-only"));
  if (const size_t count = request.inputs.size() + request.outputs.size();
      count > gcapi::MAX_TENSOR_NR)
    throw Error(ErrorKind::Value,
                concat("a node has up to ", gcapi::MAX_TENSOR_NR, " tensors, not ", count));
  const Device& device = deviceFor(request);
  probe(request, device);
  std::vector<uint64_t> params((request.params.size() + 7) / 8); // Aligned for any structure.
  request.params.copy(reinterpret_cast<char*>(params.data()), request.params.size());
  Node node = ask(request, device, params.empty() ? nullptr : params.data());

  // Glue that does not look at the device lists its kernels for all, so by default the object
  // decides.
  std::shared_ptr<sim::Kernel>& kernel = kernels[node.instance.object];
  if (!kernel) {
    Object object = readObject(node.instance.object, request.guid);
    const Arch arch = object.arch() ? *object.arch() : parseArch(device.march);
    kernel = std::make_shared<sim::Kernel>(std::move(object), request.guid, arch);
  }
  if (request.march && name(kernel->code.arch) != device.march)
    node.instance.refuse(concat("is asked for ", device.march, ", and gives a kernel for ",
                                name(kernel->code.arch)));
  node.kernel = kernel;
  addArrays(node, request);
  return node;
}

} // namespace tw::tpc::glue
