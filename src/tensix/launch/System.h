// One launch: a machine and its observers for each chip, and the links between the chips.
//
// Nothing that a chip does is felt on another sooner than a link's latency later. So all chips run
// apart, on as many host threads as there are, up to a horizon that lies that far after the
// earliest thing that is due. Then they meet, and each chip hears of what the others have sent
// it. What a chip hears depends on no thread, so neither do its bytes and its
// cycles.
#pragma once

#include "tensix/fabric/Topology.h"
#include "tensix/launch/Simulator.h"

namespace tw::tensix {

struct FabricLayout;
class Machine;

/// One chip's share of a launch.
struct ChipProgram {
  Simulator* device = nullptr;
  const Program* program = nullptr; ///< Null if the chip only forwards and receives packets.
  std::span<Buffer* const> tensors;
  const Program* builtAs = nullptr; ///< If not as `program`; see Machine.h.
};

/// Runs a program on each chip of a topology, to its end, and returns a report for each. A fault
/// throws `Error` and leaves the devices usable.
std::vector<trace::Report> launchTogether(const Topology& topology,
                                          std::span<const ChipProgram> chips,
                                          const LaunchOptions& options);

/// Compiles the programs, and says what `System::callsFabric` does.
bool callsFabric(const Topology& topology, std::span<const ChipProgram> chips,
                 const LaunchOptions& options);

class System {
public:
  /// The caller holds the devices. Throws `Error` if a program does not compile or does not fit.
  System(const Topology& topology, std::span<const ChipProgram> programs,
         const LaunchOptions& options);
  System(const System&) = delete;
  System& operator=(const System&) = delete;
  ~System();

  Machine& machine(uint32_t chip);
  /// Whether any kernel has a call of the fabric's. If none has, the chips never need to meet.
  bool callsFabric() const;
  /// Once.
  std::vector<trace::Report> run();

private:
  struct Member;

  void runToEnd();
  void poll() const;
  /// Returns when the next thing is due.
  Cycles exchange();
  void end(bool succeeded);

  const Topology topology;
  const LaunchOptions& options;
  std::unique_ptr<FabricLayout> fabric; ///< Null without a fabric.
  std::vector<std::unique_ptr<Member>> members;
};

} // namespace tw::tensix
