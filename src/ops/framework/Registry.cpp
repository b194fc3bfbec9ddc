// The table of operations, and a call of one by its name.

#include "ops/framework/Registry.h"

#include "ops/framework/Checks.h"
#include "ops/framework/Session.h"
#include "ops/framework/Signature.h"
#include "ops/framework/Tiles.h"
#include "support/host/Files.h"

#include <deque>

namespace tw::ops {
namespace {

using detail::Signature;

constexpr std::string_view kSharedKeywordsDoc =
    "Every operation takes:\n"
    "    memory_config: where the result lies; by default, where the first tensor does.\n"
    "    dtype: the type of the result.\n"
    "    output_tensor: a tensor to write the result into and return. It may be an input.\n"
    "    queue_id: the command queue, 0 or 1. A call has ended when it returns.";

struct Entry {
  std::vector<std::string> names;
  std::string doc;
  std::vector<Signature> overloads;
  OperationTraits traits;
};

struct Registry {
  std::recursive_mutex mutex;
  std::deque<std::pair<void (*)(), uint32_t>> pending; ///< With the version of their headers.
  std::deque<Entry> entries;
  std::map<std::string, const Entry*, std::less<>> byName;

  static Registry& get() {
    static Registry& registry = *new Registry; // Its functions may be unloaded before it.
    return registry;
  }

  /// The caller holds the mutex.
  void runPending() {
    for (const auto& [registerAll, version] : std::exchange(pending, {})) {
      if (version != kInterfaceVersion)
        throw Error(ErrorKind::Runtime, "the operations were built for another Tilewright",
                    "build them again");
      registerAll();
    }
  }
};

const Entry& entryNamed(std::string_view name) {
  Registry& registry = Registry::get();
  const std::scoped_lock lock(registry.mutex);
  registry.runPending();
  const auto found = registry.byName.find(name);
  if (found == registry.byName.end())
    throw Error(ErrorKind::Runtime, concat("Tilewright's ttnn does not have '", name, "'"));
  return *found->second;
}

thread_local detail::ActiveCall* active = nullptr;

/// What one operation hands to another is not the user's doing, so it draws no warning.
thread_local uint32_t innerCalls = 0;
struct InnerCall {
  InnerCall() { ++innerCalls; }
  ~InnerCall() { --innerCalls; }
};

/// Replaces each tensor in `value`, those in lists too, by `change(its name, it)`.
Value mapTensors(const Value& value, const std::string& name,
                 const std::function<Tensor(const std::string&, const Tensor&)>& change) {
  if (const auto* tensor = value.get<Tensor>())
    return change(name, *tensor);
  if (const auto* semaphore = value.get<GlobalSemaphore>())
    return GlobalSemaphore{change(name, semaphore->words)};
  const auto* list = value.get<Value::List>();
  if (!list)
    return value;
  Value::List items;
  for (const Value& item : *list)
    items.push_back(mapTensors(item, concat(name, '[', items.size(), ']'), change));
  return items;
}

Tensor copyTo(const DevicePtr& device, const Tensor& tensor) {
  Tensor copy = device ? Tensor(tensor.spec(), device, tensor.memoryConfig())
                       : Tensor::onHost(tensor.spec(), tensor.chips(), tensor.memoryConfig());
  copy.copyFrom(tensor);
  return copy;
}

/// The device that the call names, or else that of its first tensor on one; null without either.
/// As in ttnn, a tensor that lies on only a part of the mesh confines the call to that part.
DevicePtr deviceOf(const Signature::Bound& bound) {
  DevicePtr device;
  for (const Value& value : bound.values)
    if (const auto* given = value.get<DevicePtr>(); given && !device)
      device = *given;
  const auto note = [&](const std::string&, const Tensor& tensor) {
    if (!device || (tensor.device() && tensor.device()->isPartOf(*device)))
      device = tensor.device();
    return tensor;
  };
  for (const Value& value : bound.values)
    mapTensors(value, "", note);
  mapTensors(bound.output.output_tensor, "", note);
  return device;
}

Tensor confined(const std::string& name, const Tensor& tensor, const DevicePtr& device) {
  const bool isWider = tensor.device() && device->isPartOf(*tensor.device());
  Tensor own = isWider ? tensor.onChips(device->indicesIn(*tensor.device())) : tensor;
  own.cameAlone &= !isWider;
  detail::requireOn(name, own, device);
  return own;
}

Value run(Signature::Bound bound, const DevicePtr& device, const OperationTraits& traits) {
  const Signature& signature = *bound.signature;
  for (size_t i = 0; i < bound.values.size(); ++i) {
    Value& value = bound.values[i];
    if ((signature.wantsDevice(i) && value.isNone()) ||
        (value.get<DevicePtr>() && device->isPartOf(**value.get<DevicePtr>())))
      value = device;
    if (value.get<DevicePtr>() && !device->isOpen())
      refuse(signature.nameOf(i), "an open device", "one that has been closed");
    value = mapTensors(value, signature.nameOf(i), [&](const std::string& name, const Tensor& t) {
      if (t.spec().elements() == 0 && !traits.takesEmptyTensors)
        lacks(concat("this operation for a tensor with no elements, and '", name, "' is of shape ",
                     shapeText(t.shape())));
      if (!traits.takesSmallTiles)
        detail::requireFullTiles(name, t);
      if (!t.device())
        return traits.keepsHostTensors ? t : copyTo(device, t);
      return confined(name, t, device);
    });
  }
  Output output = detail::reconciled(bound.output);
  if (output.output_tensor)
    output.output_tensor = confined("output_tensor", *output.output_tensor, device);
  if (output.output_tensor && !traits.takesSmallTiles)
    detail::requireFullTiles("output_tensor", *output.output_tensor);

  const Value result = signature.invoke(bound.values, output);
  if (output.output_tensor && !result.get<Tensor>())
    refuse("output_tensor", "None for an operation with several results", "a tensor");
  return mapTensors(result, "", [&](const std::string&, const Tensor& tensor) {
    return traits.deliversItself ? tensor : deliver(tensor, output);
  });
}

/// Says in which call an error arose. A kernel's fault keeps its own place and words.
[[noreturn]] void rethrowFrom(const std::string& prefix, const Error& error) {
  Diagnostic diagnostic = error.diagnostic();
  if (!diagnostic.location.known())
    diagnostic.message.insert(0, prefix + ": ");
  throw Error(std::move(diagnostic));
}

Value invokeEntry(const Entry& entry, std::string_view name, std::span<const Value> arguments,
                  const Keywords& keywords, const Session& session) {
  detail::ActiveCall current = {entry.names.front(), session};
  struct Scope {
    detail::ActiveCall* outer;
    ~Scope() { active = outer; }
  } const scope = {std::exchange(active, &current)};
  try {
    Signature::Bound bound = Signature::choose(entry.overloads, name, arguments, keywords, {});
    current.device = deviceOf(bound);
    if (current.device)
      return run(std::move(bound), current.device, entry.traits);

    current.device = session.defaultDevice();
    std::optional<Tensor> onHost = bound.output.output_tensor;
    if (onHost)
      bound.output.output_tensor = copyTo(current.device, *onHost);
    return mapTensors(run(std::move(bound), current.device, entry.traits), "",
                      [&](const std::string&, const Tensor& result) {
                        if (!onHost)
                          return copyTo(nullptr, result);
                        onHost->copyFrom(result);
                        return *onHost;
                      });
  } catch (const Error& error) {
    rethrowFrom(entry.names.front(), error);
  }
}

/// What stands for an operation of the host's: it takes a result, and has the shared keywords.
Entry passingThrough(std::string_view name) {
  const auto pass = [](const Value& result, const Output&) { return result; };
  return {.names = {std::string(name)},
          .overloads = {Signature(overload(pass, {"result"}))},
          .traits = {.takesEmptyTensors = true, .takesSmallTiles = true}};
}

} // namespace

Registration::Registration(void (*registerAll)(), uint32_t version) noexcept {
  Registry& registry = Registry::get();
  const std::scoped_lock lock(registry.mutex);
  registry.pending.emplace_back(registerAll, version);
}

void register_operation(const std::string& name, std::string doc, std::vector<Overload> overloads,
                        OperationTraits traits) {
  Registry& registry = Registry::get();
  const std::scoped_lock lock(registry.mutex);
  Entry entry = {.names = detail::qualifiedNames(name), .doc = std::move(doc), .traits = traits};
  try {
    if (!name.starts_with("ttnn.") || overloads.empty())
      throw Error(ErrorKind::Value, "it needs a name that begins with 'ttnn.', and an overload");
    for (const std::string& each : entry.names) {
      if (registry.byName.contains(each))
        throw Error(ErrorKind::Value, concat("there is already an operation '", each, "'"));
    }
    for (Overload& each : overloads)
      entry.overloads.emplace_back(std::move(each));
  } catch (const Error& error) {
    rethrowFrom(concat("cannot register '", name, "'"), error);
  }
  const Entry& kept = registry.entries.emplace_back(std::move(entry));
  for (const std::string& each : kept.names)
    registry.byName[each] = &kept;
}

std::vector<OperationInfo> registeredOperations() {
  Registry& registry = Registry::get();
  const std::scoped_lock lock(registry.mutex);
  registry.runPending();
  std::vector<OperationInfo> all;
  for (const Entry& entry : registry.entries) {
    OperationInfo& described = all.emplace_back(OperationInfo{.names = entry.names});
    for (const Signature& overload : entry.overloads) {
      described.doc += concat(entry.names.front(), overload.text(true), '\n');
      overload.addAliases(described.keywordAliases);
      for (size_t index = 0; index < overload.parameterCount(); ++index)
        described.parameters.push_back(overload.nameOf(index));
      if (overload.isInPlace())
        described.overwritten = overload.nameOf(0);
    }
    described.spansMesh = entry.traits.spansMesh;
    described.doc += concat('\n', entry.doc, "\n\n", kSharedKeywordsDoc);
  }
  return all;
}

void loadOperations(const std::string& path) {
  try {
    const host::Library library(path, host::Library::Binding::Now);
  } catch (const std::runtime_error& reason) {
    throw Error(ErrorKind::Value, concat("cannot load the operations: ", reason.what()));
  }
  registeredOperations();
}

const detail::ActiveCall* detail::activeCall() { return active; }

Value invoke(std::string_view name, std::span<const Value> arguments, const Keywords& keywords,
             const Session& session) {
  return invokeEntry(entryNamed(name), name, arguments, keywords, session);
}

std::map<std::string, std::string> sharedKeywords() {
  std::map<std::string, std::string> names;
  passingThrough("").overloads.front().addAliases(names);
  return names;
}

void checkShared(std::string_view name, const Keywords& tensors, const Keywords& shared) {
  try {
    const Entry entry = passingThrough(name);
    const Output output = detail::reconciled(
        Signature::choose(entry.overloads, name, {{Value()}}, shared, {}).output);
    DevicePtr device;
    const auto check = [&](const std::string& argument, const Tensor& tensor) {
      if (!device || (tensor.device() && tensor.device()->isPartOf(*device)))
        device = tensor.device();
      if (tensor.device())
        confined(argument, tensor, device);
      return tensor;
    };
    for (const auto& [argument, value] : tensors)
      mapTensors(value, argument, check);
    mapTensors(output.output_tensor, "output_tensor", check);
  } catch (const Error& error) {
    Diagnostic diagnostic = error.diagnostic();
    if (diagnostic.kind == ErrorKind::Type)
      diagnostic.hint.clear(); // It would show the signature of the stand-in.
    rethrowFrom(std::string(name), Error(std::move(diagnostic)));
  }
}

Value deliverShared(std::string_view name, const Value& result, const Keywords& shared,
                    const Session& session) {
  return invokeEntry(passingThrough(name), name, {&result, 1}, shared, session);
}

Value callForValue(std::string_view name, std::initializer_list<Value> arguments,
                   const Output& output, const Keywords& keywords) {
  const Entry& entry = entryNamed(name);
  const InnerCall inner;
  try {
    Signature::Bound bound = Signature::choose(entry.overloads, name, arguments, keywords, output);
    DevicePtr device = deviceOf(bound);
    if (!device && active)
      device = active->device;
    if (!device)
      throw Error(ErrorKind::Value, "none of its tensors is on a device");
    return run(std::move(bound), device, entry.traits);
  } catch (const Error& error) {
    rethrowFrom(concat("in its call of ", name), error);
  }
}

Tensor call(std::string_view name, std::initializer_list<Value> arguments, const Output& output,
            const Keywords& keywords) {
  const Value result = callForValue(name, arguments, output, keywords);
  if (!result.get<Tensor>())
    throw Error(ErrorKind::Type,
                concat("in its call of ", name, ": it has several results, and one was expected"));
  return *result.get<Tensor>();
}

void warnCard(std::string_view reason, std::string hint) {
  if (!active || innerCalls != 0)
    return;
  const tensix::LaunchOptions& options = active->session.options;
  std::optional<Diagnostic> warning = options.severities.judge(
      Check::Card,
      {.message = concat("on a card, ttnn refuses this call: ", reason), .hint = std::move(hint)});
  if (!warning || !options.warn)
    return;
  warning->message.insert(0, concat(active->name, ": "));
  options.warn(*warning);
}

} // namespace tw::ops
