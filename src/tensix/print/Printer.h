// What the kernels of a launch print.
#pragma once

namespace tw::tensix {

class Machine;

class Printer {
public:
  /// Throws `Error` if `LaunchOptions::printCores` is malformed.
  explicit Printer(Machine& machine);

  /// At the end of the launch, also after a fault.
  void flush();
};

} // namespace tw::tensix
