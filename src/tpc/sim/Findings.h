// What the checks of one core have found. A wrong store is a fault at once. A value that may be
// wrong is only a *doubt*, since pipelined code loads and divides for iterations that do not exist,
// and kernels ignore lanes. Inquiry.cpp settles doubts, by running again with such values spoilt.
#pragma once

#include "support/Checks.h"
#include "tpc/sim/Code.h"
#include "tpc/sim/Step.h"

#include <set>

namespace tw::tpc::sim {

/// What a run puts in the place of doubtful values.
struct Poison {
  Check check;
  std::byte filler;
  uint64_t count = UINT64_MAX; ///< Only so many of the check's first doubts are spoilt.
};

using Doubts = std::array<uint64_t, kChecks.size()>;

class Findings {
public:
  Findings(const Code& code, const Severities& severities) : code(code), severities(severities) {}

  bool isOn(Check check) const { return severities[check] != Severity::Off; }

  /// Throws, or keeps one warning for each instruction. `describe` makes the diagnostic.
  template <typename Describe>
  void report(Check check, const Step& step, Describe describe) {
    if (!poison && isOn(check) && warned.emplace(check, step.instruction).second)
      warnings.push_back(*severities.judge(check, describe()));
  }

  /// Counts a doubt, and returns whether to spoil the value.
  template <typename Describe>
  bool doubt(Check check, Describe describe) {
    if (!isOn(check))
      return false;
    const uint64_t number = ++doubts[static_cast<size_t>(check)];
    if (!poison || poison->check != check || number > poison->count)
      return false;
    if (number == poison->count)
      lastSpoilt = describe();
    return true;
  }

  /// Returns a copy of the data that a load delivers, with some of its bytes spoilt.
  const std::byte* spoil(std::span<const std::byte> data, size_t first, size_t count) {
    if (data.data() != spoilt.data())
      spoilt.assign(data.begin(), data.end());
    std::ranges::fill(std::span(spoilt).subspan(first, count), poison->filler);
    return spoilt.data();
  }

  Diagnostic blame(const Step& step, const std::string& cause, std::string hint) const {
    return code.blame(step.bundle, step.instruction->slot, cause, std::move(hint));
  }
  /// The same, with a note at the other instruction. Each cause continues its instruction's text.
  Diagnostic blame(const Step& step, const std::string& cause, const Step& other,
                   const std::string& otherCause, std::string hint) const {
    Diagnostic finding = blame(step, cause, std::move(hint));
    Diagnostic note = blame(other, otherCause, {});
    finding.notes.push_back({std::move(note.location), std::move(note.message)});
    return finding;
  }

  std::vector<Diagnostic> warnings;
  Doubts doubts{};
  std::optional<Poison> poison;
  std::optional<Diagnostic> lastSpoilt; ///< The doubt that has the poison's count.

private:
  const Code& code;
  const Severities& severities;
  std::set<std::pair<Check, const Instruction*>> warned;
  std::vector<std::byte> spoilt;
};

} // namespace tw::tpc::sim
