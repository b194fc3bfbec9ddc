// A device on which programs can be launched. Other layers use only this, System.h and Apart.h.
#pragma once

#include "tensix/chip/Device.h"
#include "tensix/run/LaunchOptions.h"
#include "trace/Report.h"

#include <span>

namespace tw::tensix {

class Simulator : public Device {
public:
  using Device::Device;

  /// Runs a program to its end. A fault throws `Error` and leaves the device usable.
  trace::Report launch(const Program& program, std::span<Buffer* const> tensors,
                       const LaunchOptions& options);

  /// For a launch on several chips; see System.h. Throws `Error` if the device is closed.
  std::unique_lock<DeviceMutex> hold();
};

} // namespace tw::tensix
