// The trial that all measurements use: it tells which rounding of the source each command is, asks
// what to do with that, and alters the command and its cycles accordingly.
#pragma once

#include "tensix/precision/Findings.h"
#include "tensix/run/Machine.h"
#include "tensix/run/Trial.h"

namespace tw::tensix::precision {

/// Anything but `isAccurate` needs a machine that keeps exact values.
struct Treatment {
  bool rounds = true;
  bool isAccurate = false;          ///< In place of an approximation.
  bool hasWideDst = false;          ///< With the slots that a narrow one has.
  std::optional<DataFormat> packAs; ///< The page still gets the bytes of its own format.
};

/// What kernels do with a circular buffer.
struct BufferUse {
  bool feedsFpu = false;
  bool isCopiedToDst = false;
  std::string tensor; ///< To which it is written, if to one.
};

class Steering final : public Trial {
public:
  /// It is asked once for each operation at each site of a kernel.
  using Choose = std::function<Treatment(const Rounding&)>;

  /// A launch of the library has a `caller`, and every rounding is on that line.
  Steering(Choose choose, std::optional<SourceLocation> caller)
      : choose(std::move(choose)), caller(std::move(caller)) {}

  void submit(const Processor& self, Command command) override;
  void sends(const Processor& self, uint32_t source, NocPort::Transfer& transfer) override;

  std::map<const CircularBufferSpec*, BufferUse> uses;

private:
  const Treatment& treatmentOf(const Processor& self, const Command& command);
  void noteOperands(const Processor& self, const Command& command);

  Choose choose;
  std::optional<SourceLocation> caller;
  std::map<std::tuple<const KernelImage*, uint32_t, uint32_t, const CircularBufferSpec*>, Treatment>
      treatments;
  std::map<const CircularBufferSpec*, DataFormat> packedAs;
};

} // namespace tw::tensix::precision
