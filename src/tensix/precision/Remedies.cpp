#include "tensix/precision/Remedies.h"

#include "tensix/precision/Changes.h"

#include <cmath>

namespace tw::tensix::precision {
namespace {

using Kind = Change::Kind;

constexpr size_t kMostRemedies = 6;
/// A change must leave at most this much of the error.
constexpr double kWorthwhile = 0.95;

class Search {
public:
  Search(Bench& bench, Findings& findings)
      : bench(bench), findings(findings), changes(possibleChanges(bench)) {
    tried[{}] = {findings.outcome};
  }

  void run() {
    Set all = admit(false);
    if (!outcomeOf(all))
      all = admit(true);
    std::vector<std::pair<double, size_t>> gains;
    // The highest fidelity comes first, since a lower one is judged without it.
    for (Set rest = all; const size_t change : std::vector(all.rbegin(), all.rend())) {
      const bool isFidelity = changes[change].kind == Kind::Fidelity;
      const Set with = isFidelity ? rest : all;
      Set without = with;
      without.erase(change);
      gains.emplace_back(gainFrom(without, with), change);
      if (isFidelity)
        rest = without;
    }
    // A buffer of float32 gains nothing until DST is as wide, so that goes before it.
    for (auto& [gain, change] : gains)
      for (const auto& [later, other] : gains)
        if (changes[change].kind == Kind::WideDst && changes[other].kind >= Kind::Format &&
            changes[other].format == DataFormat::Float32)
          gain = std::max(gain, std::nextafter(later, INFINITY));
    std::ranges::sort(gains, std::greater());
    choose(gains);
  }

private:
  using Set = std::set<size_t>; ///< Of `changes`.

  struct Result {
    std::optional<Outcome> outcome;
    std::string failure;
  };

  std::vector<Change> listed(const Set& set) const {
    std::vector<Change> list;
    for (const size_t change : set)
      list.push_back(changes[change]);
    return list;
  }

  const Result& resultOf(const Set& set) {
    const auto [entry, isNew] = tried.try_emplace(set);
    try {
      if (isNew)
        entry->second.outcome = measure(bench, listed(set));
    } catch (const Error& error) {
      entry->second.failure = error.diagnostic().message;
    }
    return entry->second;
  }
  const std::optional<Outcome>& outcomeOf(const Set& set) { return resultOf(set).outcome; }

  /// Why the launch cannot run with these, or nothing.
  std::string obstacleTo(const Set& set, bool runs) {
    try {
      requireRoom(bench, listed(set));
    } catch (const Error& error) {
      return error.diagnostic().message;
    }
    return runs ? resultOf(set).failure : "";
  }

  /// The changes that can be made together. A wider DST often cannot, so that is always run.
  Set admit(bool runsEach) {
    Set admitted;
    findings.obstacles.clear();
    for (size_t change = 0; change < changes.size(); ++change) {
      Set more = admitted;
      more.insert(change);
      const bool widensDst = changes[change].kind == Kind::WideDst;
      std::string reason = obstacleTo(more, runsEach || widensDst);
      if (!reason.empty() && widensDst && bench.author == Author::User) {
        changes[change].needsFullSync = true;
        tried.erase(more);
        reason = obstacleTo(more, true);
        changes[change].needsFullSync = reason.empty();
      }
      if (reason.empty())
        admitted = std::move(more);
      else
        findings.obstacles.push_back({changes[change], std::move(reason)});
    }
    return admitted;
  }

  /// Independent errors add as squares.
  double gainFrom(const Set& before, const Set& after) {
    if (!outcomeOf(before) || !outcomeOf(after))
      return 0;
    return std::sqrt(std::max(0.0, std::pow(outcomeOf(before)->error, 2) -
                                       std::pow(outcomeOf(after)->error, 2)));
  }

  void choose(std::span<const std::pair<double, size_t>> gains) {
    Set chosen;
    double least = findings.outcome.error;
    MathFidelity fidelity = MathFidelity::LoFi;
    std::vector<size_t> order;
    size_t useful = 0; // A change may only prepare for a later one.
    for (const auto [gain, index] : gains) {
      const Change& change = changes[index];
      if (order.size() == kMostRemedies || least < kSmallestError ||
          gain < least * std::sqrt(1 - kWorthwhile * kWorthwhile))
        break;
      Set more = chosen;
      more.insert(index);
      if ((change.kind == Kind::Fidelity && change.fidelity <= fidelity) || !outcomeOf(more))
        continue;
      chosen = std::move(more);
      order.push_back(index);
      fidelity = change.kind == Kind::Fidelity ? change.fidelity : fidelity;
      findings.remedies.push_back({.change = change, .withEarlier = *outcomeOf(chosen)});
      if (outcomeOf(chosen)->error <= least * kWorthwhile) {
        least = outcomeOf(chosen)->error;
        useful = order.size();
      }
    }
    findings.remedies.resize(useful);
    for (size_t i = 0; i < useful; ++i)
      findings.remedies[i].alone = outcomeOf({order[i]});
  }

  Bench& bench;
  Findings& findings;
  std::vector<Change> changes;
  std::map<Set, Result> tried;
};

} // namespace

void findRemedies(Bench& bench, Findings& findings) { Search(bench, findings).run(); }

} // namespace tw::tensix::precision
