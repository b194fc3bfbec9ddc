// Where marked elements come from, and what is said when they reach a result.
//
// Findings wait for the end of the launch. By then the probes have run, a race or a deadlock has
// had its chance to name the deeper cause, and a tensor that was only scratch has been overwritten.
#pragma once

#include "tensix/observe/validity/Marks.h"
#include "tensix/run/Processor.h"

#include <deque>
#include <map>

namespace tw::tensix {

struct Origin {
  enum class Kind : uint8_t {
    // Of unwritten elements.
    L1,
    EmptyTensor,
    Slot,
    Pushed,
    PushedInPart,
    StoredInPart,
    Sent,        ///< From another chip.
    PushedAgain, ///< By a hand-written kernel, with what an earlier turn of the ring left.
    // Of margins.
    Padding,
    Vector, ///< The padding of a tensor that has one row or one column.
    Reduction,
  };
  enum class Use : uint8_t { None, Arithmetic, AsWholeTile, OtherAxis, Sum, Extreme };

  Kind kind = Kind::L1;
  CallSite arose;
  const Buffer* tensor = nullptr;
  const CircularBufferSpec* buffer = nullptr;

  Use use = Use::None; ///< The first that could do harm.
  CallSite used;
  std::byte harmful = {}; ///< For a sum or an extreme: the flag of its probes.
  uint64_t pages = 0;     ///< That have been pushed again.
};

class Findings {
public:
  enum class Reach : uint8_t { Tensor, Load, Sum, Maximum, Product };

  explicit Findings(Machine& machine) : machine(machine) {}

  Origin& operator[](OriginId id) { return origins[id]; }
  OriginId numberOf(const Origin& origin);
  /// The same origin after that use, unless it has had one.
  OriginId afterUse(OriginId id, Origin::Use use, const Processor& self);

  /// The flag that makes it a finding that elements of this origin reach `at`.
  std::byte& suspect(OriginId id, Reach reach, CallSite at, const Buffer* tensor = nullptr,
                     uint32_t page = 0);
  void add(OriginId id, Reach reach, CallSite at, const Buffer* tensor = nullptr,
           uint32_t page = 0) {
    suspect(id, reach, at, tensor, page) = std::byte{1};
  }

  /// When no command is left to run. Throws `Error` if a finding is one.
  void report() const;

private:
  struct Suspicion {
    OriginId origin;
    Reach reach;
    CallSite at;
    const Buffer* tensor;
    uint32_t page;
    std::byte confirmed = {};
  };

  Check checkOf(const Origin& origin, Reach reach) const;
  Diagnostic describeOrigin(const Origin& origin) const;
  Diagnostic describe(const Suspicion& suspicion) const;

  Machine& machine;
  std::deque<Origin> origins = std::deque<Origin>(1);
  std::map<std::array<uintptr_t, 5>, OriginId> numbers;
  std::deque<Suspicion> suspicions;
  std::map<std::array<uintptr_t, 3>, Suspicion*> suspicionAt;
};

} // namespace tw::tensix
