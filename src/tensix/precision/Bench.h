// A launch that has ended, and the means to repeat it.
#pragma once

#include "tensix/precision/Reference.h"
#include "tensix/precision/Steering.h"
#include "tensix/precision/Study.h"

namespace tw::tensix::precision {

/// One repetition.
struct Attempt {
  const Program& program;
  const Program& builtAs; ///< As for `Machine`.
  Severities severities;
  Steering::Choose choose;
  bool keepsExactValues = false;
};

class Bench {
public:
  /// Makes a machine, calls `prepare`, runs it, calls `inspect`, and returns its cycles.
  using Hook = std::function<void(Machine&)>;
  using Launcher =
      std::function<Cycles(const Program& program, const Program& builtAs, const LaunchOptions&,
                           const Hook& prepare, const Hook& inspect)>;

  /// Memory is as the launch has left it, and will be so again when the bench is gone.
  Bench(const Device& device, const Program& program, std::span<Buffer* const> tensors,
        const LaunchOptions& options, Cycles cycles, Checkpoints& checkpoints, Launcher launcher);
  Bench(const Bench&) = delete;
  Bench& operator=(const Bench&) = delete;
  ~Bench() { checkpoints.restore(Checkpoints::kAfter); }

  /// Makes the reference and fills `roundings` and `buffers`. Returns how far the real launch is
  /// from it. Like the next two, it throws `Error` if its launch fails.
  std::vector<OutputError> runExactly();
  /// The error if only these commands round.
  double errorOf(const Rounding& rounding);
  Outcome measure(const Attempt& attempt);

  /// Throws `Error` unless L1 has room for the buffers.
  void requireRoom(const Program& changed) const;

  const Program& program;
  const LaunchOptions& options;
  const PrecisionRequest& request;
  const Cycles cycles;
  const Author author;

  struct UsedBuffer : BufferUse {
    bool staysInCompute = true; ///< On every node, only pack and unpack touch it.
  };
  std::vector<Rounding> roundings; ///< In the order in which they first ran.
  std::vector<UsedBuffer> buffers; ///< As in the program.

private:
  Cycles run(const Attempt& attempt,
             const std::function<void(const Machine&, const Steering&)>& inspect);
  void note(const Rounding& rounding);
  void noteBuffers(const Machine& machine, const Steering& steering);

  const Device& device;
  const std::span<Buffer* const> tensors;
  Checkpoints& checkpoints;
  const Launcher launcher;
  std::optional<Reference> reference;
};

} // namespace tw::tensix::precision
