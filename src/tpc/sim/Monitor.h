// Sees every access of one core. It feeds the stall model, makes the checks that need no more than
// the present box, and notes the rest in a footprint or passes it to a trial.
#pragma once

#include "tpc/sim/Findings.h"
#include "tpc/sim/SourceOrder.h"
#include "tpc/sim/Stalls.h"

namespace tw::tpc::sim {

class Core;
class Trial;

/// The part of an access to global memory that lies inside its array. It has at least a byte.
struct GlobalAccess {
  const Step& step;
  const Array& array;
  std::byte* memory;
  uint32_t bytes;
  Type type; ///< Of the descriptor.

  /// Otherwise it goes through the scalar cache.
  bool isVector() const {
    const Op op = step.instruction->op;
    return op != Op::LdG && op != Op::StG && op != Op::StTnsrScalar;
  }
};

class Monitor {
public:
  /// `arrays` are the core's. The first of them are the arguments, which `regions` holds.
  Monitor(const Code& code, Core& core, std::span<const Array> arrays, const Regions& regions,
          Findings& findings);

  /// Also clears what the last box left in local memory.
  void begin(const Box& box);

  /// Returns the bytes that the load is to deliver.
  const std::byte* load(const GlobalAccess& access) {
    const Watched& watched = watchedOf(access.array);
    if (stalls && access.isVector())
      stalls->loadVector(access.step.bundle, addressOf(access), access.bytes);
    else if (stalls)
      stalls->loadElement(access.step.bundle, addressOf(access),
                          access.step.instruction->dest.kind == Kind::V);
    return watched.isConstant && hasRightSize(access) ? access.memory : examineLoad(access);
  }
  /// Comes before the store. With `combines`, it is a read-modify-write.
  void store(const GlobalAccess& access, const std::byte* data, bool combines = false);
  void prefetch(const Step& step, const Array& array, const std::byte* element);

  /// These take an address that is known to be inside the local memory.
  const std::byte* loadLocal(const Step& step, const std::byte* memory, uint32_t bytes);
  void storeLocal(const Step& step, const std::byte* memory, uint32_t bytes);
  /// Comes before the fault for one that is not.
  void leaveLocalMemory(const Step& step, uint32_t address);

  /// ASO, or a cache operation.
  void fence(const Step& step);
  /// A bit for each lane of 32 bits, or bit 0 for a scalar. Set before a division's bundle.
  std::array<uint64_t, kSlots.size()> zeroDivisors{};
  /// After that bundle: returns whether to spoil those lanes of the result.
  bool doubtsQuotient(const Step& step, uint64_t lanes);

  Findings& findings;
  StallModel* stalls = nullptr;
  Footprint footprint; ///< Kept while there is no trial.
  Trial* trial = nullptr;
  std::optional<SourceOrder> sourceOrder; ///< Only if arguments overlap.

private:
  struct Watched {
    uint64_t address = 0;           ///< For the stall model.
    const Region* region = nullptr; ///< Null unless the kernel may store to it.
    uint32_t regionNumber = 0;
    bool isArgument = false;
    /// With glue that has seen the type too. A load of another width is then for a packed field.
    bool isLoadedInOwnType = false;
    bool hasPattern = false;
    bool isConstant = true; ///< With neither a region nor a pattern.
    /// The coordinates that the present box may touch.
    std::array<int64_t, kDims> least{}, most{};
  };

  /// One of the two. A flag for each of its words says whether the box has written it.
  struct LocalMemory {
    std::span<std::byte> bytes;
    std::vector<uint8_t> isWritten;
    uint32_t usedWords = 0;
  };

  const Watched& watchedOf(const Array& array) const { return watched[&array - arrays.data()]; }
  uint64_t addressOf(const GlobalAccess& access) const {
    return watchedOf(access.array).address + (access.memory - access.array.data);
  }
  bool hasRightSize(const GlobalAccess& access) const {
    const uint32_t expected = facts[access.step.facts].elementBytes;
    return expected == 0 || expected == laneBytes(access.type) ||
           !watchedOf(access.array).isArgument;
  }
  const std::byte* examineLoad(const GlobalAccess& access);
  void findEarlyLoads(const GlobalAccess& access, const std::byte* data);
  Diagnostic blameSize(const GlobalAccess& access, const char* verb) const;

  /// The bytes of the access that lie within the pattern, counted from its first.
  std::pair<uint32_t, uint32_t> withinPattern(const GlobalAccess& access) const;
  Diagnostic blamePattern(const GlobalAccess& access, const char* verb) const;

  LocalMemory& localMemoryOf(const Step& step);
  bool leavesVariable(const Step& step, uint32_t address) const;
  Diagnostic blameIndex(const Step& step, uint32_t address) const;

  std::span<const Array> arrays;
  std::vector<Watched> watched;
  std::vector<Facts> facts; ///< By `Step::facts`.
  LocalMemory scalars, vectors;
  Box box;
};

} // namespace tw::tpc::sim
