// A kernel's bytes, decoded once: its bundles, what each instruction reads and writes, and where
// its hardware loops lie.
#pragma once

#include "tpc/isa/Object.h"
#include "tpc/isa/Timing.h"

#include <algorithm>
#include <mutex>

namespace tw::tpc::sim {

inline constexpr uint32_t kNoLoop = UINT32_MAX;

struct DecodedBundle : Bundle {
  std::string error; ///< Why the bytes are no bundle; its slots are then empty.
  std::array<Effects, kSlots.size()> effects;
  uint32_t loop = kNoLoop; ///< The innermost whose body holds it.
  bool endsLoop = false;

  const Instruction& control() const { return (*this)[Slot::Spu]; }
  const Effects& effectsOf(Slot slot) const { return effects[static_cast<size_t>(slot)]; }
};

struct HardwareLoop {
  uint32_t start = 0; ///< The bundle of the LOOP. The next is its delay slot.
  uint32_t last = 0;
  uint32_t outer = kNoLoop;

  uint32_t first() const { return start + 2; }
};

class Code {
public:
  /// `path` names the object in messages.
  Code(Arch arch, Object object, std::string path);

  uint32_t size() const { return bundles.size(); }
  /// Calls `visit(bundle, instruction)` for all but the NOPs.
  template <typename Visitor>
  void forEachInstruction(Visitor visit) const {
    for (uint32_t bundle = 0; bundle < size(); ++bundle)
      for (const Instruction& instruction : bundles[bundle].slots)
        if (!instruction.isNop())
          visit(bundle, instruction);
  }

  /// The bundle that begins so many bytes after this one does, if there is one.
  std::optional<uint32_t> bundleFrom(uint32_t bundle, uint32_t bytes) const;
  /// The bundle that a jump with an immediate target goes to, if there is one.
  std::optional<uint32_t> targetOf(uint32_t bundle) const;
  /// "'add.f32 V0, V0, V1' in bundle 12".
  std::string describe(uint32_t bundle, Slot slot) const;
  /// A diagnostic about one instruction. `cause` continues the sentence.
  Diagnostic blame(uint32_t bundle, Slot slot, const std::string& cause,
                   std::string hint = {}) const;
  /// One line for each bundle.
  const std::string& listing() const;

  const Arch arch;
  const Object object;
  const std::string path;
  const std::vector<uint32_t> addresses; ///< Of each bundle, and of the end.
  std::vector<DecodedBundle> bundles;
  std::vector<HardwareLoop> loops;

private:
  mutable std::once_flag listed;
  mutable std::string text;
};

/// Whether a write and a read, or two writes, meet. Bit n of the result stands for register n of
/// `reg`'s tuple, or for dimension n of an index register.
uint8_t overlap(const Write& write, const Operand& reg, uint8_t dims);

} // namespace tw::tpc::sim
