// A device on which programs can be launched. This is all that other layers use of the simulator.
#pragma once

#include "tensix/chip/Device.h"
#include "tensix/run/LaunchOptions.h"
#include "trace/Report.h"

#include <span>

namespace tw::tensix {

struct Workspace;

class Simulator : public Device {
public:
  explicit Simulator(const Chip& chip);
  ~Simulator();

  /// Runs a program to its end. A fault throws `Error` and leaves the device usable.
  trace::Report launch(const Program& program, std::span<Buffer* const> tensors,
                       const LaunchOptions& options);

private:
  std::unique_ptr<Workspace> workspace;
};

} // namespace tw::tensix
