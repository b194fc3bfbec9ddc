#include "tpc/sim/Inquiry.h"

#include "tpc/sim/Trial.h"

#include <cstring>

namespace tw::tpc::sim {
namespace {

/// As floats of any width and as integers, one is large and the other negative.
constexpr std::array kFillers{std::byte{0x7F}, std::byte{0xFE}};
/// The checks that have doubts. One that may cause another's comes before it.
constexpr std::array kDoubted{Check::TpcElementSize,   Check::TpcIndex,   Check::Unwritten,
                              Check::TpcOverlap,       Check::TpcFence,   Check::Race,
                              Check::TpcAccessPattern, Check::TpcDivision};

// These are in bundles.
constexpr uint64_t kBoxStart = 200;   ///< What it costs the host to start a box.
constexpr uint64_t kCheap = 1 << 18;  ///< Every member is tried if that costs no more.
constexpr uint64_t kSampleShare = 32; ///< A sample costs this much less than the run.
/// Members may repeat one another's work, so a trial ends at so many times the run, and a little.
/// It ends sooner if they are seen to.
constexpr uint64_t kMostTimes = 256, kMostTimesIfRepeated = 4, kLittle = 1 << 24;

bool hasDoubts(const Inquiry& inquiry) {
  return inquiry.evidence.footprint.loadsStored || inquiry.evidence.doubts != Doubts{};
}

bool triesMembers(const Inquiry& inquiry) {
  const Severities& severities = inquiry.options.severities;
  return !inquiry.options.isIndivisible && membersOf(inquiry.options.indexSpace) > 1 &&
         (severities[Check::Race] != Severity::Off ||
          severities[Check::TpcAccessPattern] != Severity::Off);
}

class Examiner {
public:
  Examiner(const Inquiry& inquiry, std::vector<Diagnostic>& warnings)
      : inquiry(inquiry), space(inquiry.options.indexSpace), warnings(warnings),
        findsRaces(inquiry.options.severities[Check::Race] != Severity::Off &&
                   !inquiry.use.takesLocks),
        runner(inquiry.blocks, inquiry.sandbox.bound, inquiry.sandbox.regions,
               inquiry.options.severities, {.bundles = 4 * inquiry.evidence.bundles + kCheap},
               nullptr) {}

  void run() {
    const Footprint& footprint = inquiry.evidence.footprint;
    const uint64_t members = membersOf(space), bundles = inquiry.evidence.bundles;
    const bool runRaces = footprint.storesTwice && inquiry.cut.count > 1;
    const bool isFinest = triesMembers(inquiry) && inquiry.cut.count == members;
    // The members come first, so that what is found does not depend on the run's own cut.
    if (triesMembers(inquiry)) {
      const uint64_t each = bundles / members + kBoxStart;
      const bool isRegular = !inquiry.use.followsData && footprint.isRegular();
      const Cut every = cutInto(space, space);
      const Cut sample = sampleOf(space, bundles / kSampleShare / each);
      const bool samples = !isFinest && members > kCheap / each && sample.count < members;
      // The sample comes first in any case, since a trial of every member may not reach the last.
      if (!samples || examine({sample, space, findsRaces, &footprint}) || !isRegular)
        examine({every, space, findsRaces});
    }
    if (!isFinest && (hasDoubts(inquiry) || runRaces))
      examine({inquiry.cut, space, findsRaces && runRaces});
    if (equalWrite)
      judge(Check::EqualWrites, std::move(*equalWrite));
  }

private:
  /// Returns whether a load may race with a member that the cut leaves out.
  bool examine(Trial::Setting setting) {
    Transcript first = firstTrial(setting);
    Doubts doubts = runner.findings.doubts;
    // Which loads race is known only now that all stores are.
    const std::vector<Region>& regions = inquiry.sandbox.regions.all;
    doubts[static_cast<size_t>(Check::Race)] =
        setting.findsRaces && std::ranges::any_of(regions, [](const Region& region) {
          return region.isLoaded && region.isStored;
        });
    if (first.firstEqualWrite)
      settleEqualWrites(first);
    setting.first = &first;
    bool needsEveryMember = false;
    for (const Check check : kDoubted) {
      if (doubts[static_cast<size_t>(check)] == 0 || hasWarned(check))
        continue;
      for (const std::byte filler : kFillers) {
        Poison poison{check, filler};
        Trial::Setting narrowed = setting;
        if (!differs(narrowed, poison)) {
          if (runner.findings.doubts[static_cast<size_t>(check)] == 0)
            break;
          continue;
        }
        if (check == Check::Race && setting.whole)
          needsEveryMember = true;
        else
          blameFirst(narrowed, poison);
        break;
      }
    }
    return needsEveryMember;
  }

  /// Runs one box of a trial, and returns its bundles. A fault is no finding here: the box may be
  /// one that a card is never given, or have spoilt values.
  uint64_t runBox(Trial& trial, const Cut& cut, uint64_t number) {
    trial.beginBox(number);
    bool hasFailed = false;
    try {
      runner.run(cut.box(number), inquiry.stops);
    } catch (const Error& error) {
      if (info(checkNamed(error.diagnostic().check)).standard != CheckInfo::Fatal)
        throw;
      hasFailed = true;
    }
    trial.endBox(hasFailed);
    return runner.interpreter.bundles() + kBoxStart;
  }

  void begin(Trial& trial, std::optional<Poison> poison) {
    runner.monitor.trial = &trial;
    runner.findings.poison = poison;
    runner.findings.doubts = {};
    runner.findings.lastSpoilt.reset();
  }

  Transcript firstTrial(const Trial::Setting& setting) {
    Trial trial(inquiry.sandbox.regions, runner.findings, setting);
    begin(trial, std::nullopt);
    const auto allowed = [&] {
      const bool repeats = trial.transcript.firstEqualWrite || !runner.findings.warnings.empty();
      return (repeats ? kMostTimesIfRepeated : kMostTimes) * inquiry.evidence.bundles + kLittle;
    };
    uint64_t spent = 0;
    for (boxes = 0; boxes < setting.cut.count && spent < allowed() && !inquiry.stops(); ++boxes)
      spent += runBox(trial, setting.cut, boxes);
    std::ranges::move(std::exchange(runner.findings.warnings, {}), std::back_inserter(warnings));
    return std::move(trial.transcript);
  }

  /// Whether the poison changes any store. If so, later trials of `setting` go no further.
  bool differs(Trial::Setting& setting, const Poison& poison) {
    Trial trial(inquiry.sandbox.regions, runner.findings, setting);
    begin(trial, poison);
    try {
      for (uint64_t number = 0; number < boxes && !inquiry.stops(); ++number)
        runBox(trial, setting.cut, number);
    } catch (const Trial::Ended& ended) {
      if (ended.differs)
        setting.enoughDigests = trial.transcript.digests.size();
      return ended.differs && !inquiry.stops();
    }
    return false;
  }

  /// Finds by bisection the first doubt whose spoiling changes a store, and reports it.
  void blameFirst(Trial::Setting& setting, Poison poison) {
    uint64_t harmless = 0, harmful = runner.findings.doubts[static_cast<size_t>(poison.check)];
    while (harmful - harmless > 1) {
      // It is most often among the first few.
      poison.count = std::min(2 * harmless + 1, harmless + (harmful - harmless) / 2);
      (differs(setting, poison) ? harmful : harmless) = poison.count;
    }
    poison.count = harmful;
    if (differs(setting, poison) && runner.findings.lastSpoilt)
      judge(poison.check, std::move(*runner.findings.lastSpoilt));
  }

  /// Runs a cut without checks, and looks at what it leaves in the sandbox.
  template <typename Look>
  auto afterRunning(const Coordinates& parts, Look look) {
    const Cut cut = cutInto(space, parts);
    Trial trial(inquiry.sandbox.regions, runner.findings, {cut, space});
    begin(trial, Poison{Check::EqualWrites, {}});
    for (uint64_t number = 0; number < cut.count; ++number)
      runBox(trial, cut, number);
    return look(trial.transcript);
  }

  /// Boxes that store equal values still race if the cut decides what the result is.
  void settleEqualWrites(const Transcript& transcript) {
    const uint64_t byHalves = afterRunning(
        {2, 2, 2, 2, 2}, [](const Transcript& halves) { return halves.storedGranules; });
    const bool isHarmless = afterRunning(Box{}.size, [&](const Transcript& whole) {
      return whole.storedGranules == byHalves &&
             std::ranges::all_of(transcript.equalWrites, [](const Transcript::EqualWrite& write) {
               return std::equal(write.value.begin(), write.value.end(), write.place);
             });
    });
    Diagnostic finding = *transcript.firstEqualWrite;
    if (isHarmless) {
      finding.hint = "the values are equal, so the result is right; each member could store less";
      equalWrite = equalWrite.value_or(std::move(finding));
      return;
    }
    finding.notes.push_back({{},
                             "the two values are equal, but the whole index space as one box "
                             "gives another result"});
    judge(Check::Race, std::move(finding));
  }

  bool hasWarned(Check check) const {
    return std::ranges::count(warnings, info(check).name, &Diagnostic::check) != 0;
  }

  void judge(Check check, Diagnostic finding) {
    if (inquiry.stops() || (check == Check::EqualWrites && hasWarned(Check::Race)))
      return;
    if (std::optional<Diagnostic> warning =
            inquiry.options.severities.judge(check, std::move(finding)))
      warnings.push_back(std::move(*warning));
  }

  const Inquiry& inquiry;
  const Coordinates& space;
  std::vector<Diagnostic>& warnings;
  const bool findsRaces;
  Runner runner;
  uint64_t boxes = 0; ///< That the latest first trial has run.
  std::optional<Diagnostic> equalWrite;
};

} // namespace

Sandbox::Sandbox(const Bound& arguments, const Regions& real) : bound(arguments), regions(real) {
  for (Region& region : regions.all) {
    if (!region.isStored)
      continue;
    std::byte* copy =
        memory.emplace_back(std::make_unique_for_overwrite<std::byte[]>(region.bytes)).get();
    if (region.isLoaded)
      std::copy_n(region.data, region.bytes, copy);
    region.data = copy;
  }
  for (size_t index = 0; index < bound.arrays.size(); ++index) {
    Array& array = bound.arrays[index];
    const uint32_t number = regions.ofArray[index];
    array.data = regions.all[number].data + (array.data - real.all[number].data);
    array.writable &= regions.all[number].isStored;
  }
}

bool Inquiry::isNeeded() const {
  return cut.count != 0 && (hasDoubts(*this) || triesMembers(*this));
}

void Inquiry::hold(std::vector<Diagnostic>& warnings) const { Examiner(*this, warnings).run(); }

} // namespace tw::tpc::sim
