// The framework as its host sees it: Python, or a C++ program that calls operations by name.
#pragma once

#include "ops/framework/Config.h"

namespace tw::ops {

/// What the host lends to a call, and to the calls that it makes in turn.
struct Session {
  tensix::LaunchOptions options;
  /// Where a call runs whose tensors are all on the host.
  std::function<DevicePtr()> defaultDevice;
  /// Returns an object file. `TpcProgram::path` is absolute.
  std::function<std::string(const TpcProgram&)> compileTpc;
  /// With a report for each chip.
  std::function<void(std::vector<trace::Report>)> afterLaunch;
  /// Called before a row-major tensor is refused, since the host may tile it and call again.
  std::function<void()> wantsTiles;
};

struct OperationInfo {
  std::vector<std::string> names; ///< The first, and then its other names.
  std::string doc;                ///< With its signatures and the shared keywords.
  std::map<std::string, std::string> keywordAliases;
  std::vector<std::string> parameters; ///< Of all its overloads, without the shared keywords.
  std::string overwritten;             ///< The name of the first parameter, if it works in place.
  bool spansMesh = false;
};

/// In the order of their registration.
std::vector<OperationInfo> registeredOperations();

/// The configs and enums, in the order of their registration. They live as long as the process.
std::vector<const TypeInfo*> registeredTypes();

/// Refuses a value that the member at `index` cannot take.
void checkMember(const TypeInfo& config, size_t index, const Value& value);

/// Loads a shared library, and with it the operations that it registers.
void loadOperations(const std::string& path);

/// Tensors on the host are copied to the device of the others. If the call names no device at all,
/// its results are on the host too. Errors begin with `name`.
Value invoke(std::string_view name, std::span<const Value> arguments, const Keywords& keywords,
             const Session& session);

// An operation that the host implements has the shared keywords through these three.

/// From each name of a shared keyword to its first.
std::map<std::string, std::string> sharedKeywords();

/// Before the operation `name` runs: checks its `shared` keywords, and that those of its `tensors`
/// that are on a device are on one open device.
void checkShared(std::string_view name, const Keywords& tensors, const Keywords& shared);

/// After it has run: does to its result what the keywords ask for and it has left undone.
Value deliverShared(std::string_view name, const Value& result, const Keywords& shared,
                    const Session& session);

namespace detail {

/// The outermost call that this thread is in.
struct ActiveCall {
  std::string_view name;
  const Session& session;
  DevicePtr device;
};

/// Null if there is none, as when C++ calls `launch` by itself.
const ActiveCall* activeCall();

/// Completes `output` from its tensor, and refuses keywords that contradict that.
Output reconciled(Output output);

/// Refuses a tensor that is not on `device`, or whose device is closed.
void requireOn(std::string_view argument, const Tensor& tensor, const DevicePtr& device);

/// Where `loadKernel` looks.
std::string kernelPath(const std::string& path);

trace::Report runOnTpc(const TpcProgram& program, std::shared_ptr<void>& loaded,
                       std::span<Tensor> tensors, size_t inputs, const Session& session);

} // namespace detail
} // namespace tw::ops
