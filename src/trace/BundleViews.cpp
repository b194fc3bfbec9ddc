// If waits take a good part of the cycles, the verdict names the longest kind. Otherwise the cycles
// are bundles, and a VLIW loop cannot be shorter than the instructions of its fullest slot. So the
// verdict looks at the hottest loop: either a slot is nearly always taken there, or bundles go by
// until results are ready.

#include "trace/BundleViews.h"

#include <nlohmann/json.hpp>

namespace tw::trace {
namespace {

constexpr double kFullSlot = 0.7;
constexpr double kMuchWaiting = 0.25, kFewestShown = 0.01;
constexpr size_t kSummaryRows = 5;

struct Remedy {
  std::string_view limit, headline, advice;
};
/// By `Wait`.
constexpr std::array<Remedy, kWaits.size()> kRemedies{{
    {"memory", "The core's port for loads from memory is the limit",
     "Only fewer or better aligned loads will help: keep what is read again in registers or local "
     "memory, use narrower elements, and start rows at multiples of 256 bytes."},
    {"memory", "The latency of loads from memory is the limit",
     "Give each box more work, so that its first loads matter less, and load further ahead."},
    {"memory", "The core's port for stores to memory is the limit",
     "Only fewer or better aligned stores will help: store whole vectors once, use narrower "
     "elements, and start rows at multiples of 256 bytes."},
    {"lookups", "Misses of the lookup cache are the limit",
     "Use fewer or smaller tables in one loop, and give each box more work."},
    {"memory", "Misses of the scalar cache are the limit",
     "Read neighbouring elements together, prefetch the next ones, or load them as a vector."},
    {"jumps", "Taken jumps are the limit",
     "Count with an int and leave the loop only at its test, so that -O2 makes it a hardware loop, "
     "and keep branches short enough to become predicates."},
    {"fences", "Fences are the limit",
     "Keep what is loaded again in registers or local memory, or store more between two fences."},
    {"dram", "The memory bandwidth that all cores share is the limit",
     "More cores will not help. Move fewer bytes: use narrower elements, or fuse this kernel with "
     "the next."},
}};

double partOf(uint64_t part, uint64_t whole) {
  return whole == 0 ? 0 : static_cast<double>(part) / static_cast<double>(whole);
}

std::string slotTitle(size_t slot) {
  std::string title(kSlotNames[slot]);
  std::ranges::transform(title, title.begin(), [](unsigned char c) { return std::toupper(c); });
  return title;
}

std::string slotCells(const Issued& issued) {
  std::string cells;
  for (const uint64_t used : issued.bySlot)
    cells += fmt::format("{:>7}", percent(partOf(used, issued.bundles)));
  return cells;
}

Json issuedFigures(const Issued& issued) {
  return {{"cycles", issued.cycles()},
          {"bundles", issued.bundles},
          {"empty", issued.empty},
          {"slots", issued.bySlot}};
}

std::string waitText(const Bundles& bundles, Wait wait) {
  const CodeLine& worst = *std::ranges::max_element(
      bundles.lines, {}, [&](const CodeLine& line) { return line.issued.waits[wait]; });
  return fmt::format("{} of the cycles, {}, most of all at {}",
                     percent(partOf(bundles.all.waits[wait], bundles.all.cycles())),
                     kWaits[static_cast<size_t>(wait)].text, placeText(worst.location));
}

} // namespace

Verdict judgeBundles(const Report& report) {
  const Bundles& bundles = *report.bundles;
  Verdict verdict;
  for (size_t slot = 0; slot < kSlotNames.size(); ++slot)
    verdict.loads.push_back(
        {kSlotNames[slot], partOf(bundles.all.bySlot[slot], bundles.all.bundles)});
  if (bundles.all.bundles == 0) {
    verdict.headline = "Nothing ran";
    verdict.reason = "The index space is empty.";
    return verdict;
  }

  const CodeLoop* loop =
      bundles.loops.empty() || bundles.loops.front().trips == 0 ? nullptr : &bundles.loops.front();
  const Issued& hot = loop ? loop->own : bundles.all;
  verdict.reason =
      loop ? fmt::format("The loop at {} takes {} of the cycles, {:.1f} for each iteration.",
                         placeText(loop->location),
                         percent(partOf(hot.cycles(), bundles.all.cycles())),
                         loop->each(hot.cycles()))
           : "The kernel runs no loop.";
  if (const Waits& waits = bundles.all.waits;
      partOf(waits.total(), bundles.all.cycles()) >= kMuchWaiting) {
    // While the shared memory is busy all the time, no other remedy can help.
    const Wait wait = partOf(waits[Wait::Bandwidth], bundles.all.cycles()) >= kMuchWaiting / 2
                          ? Wait::Bandwidth
                          : waits.longest();
    const Remedy& remedy = kRemedies[static_cast<size_t>(wait)];
    verdict.limit = remedy.limit;
    verdict.headline = remedy.headline;
    verdict.reason += " For " + waitText(bundles, wait) + '.';
    verdict.advice.emplace_back(remedy.advice);
    return verdict;
  }

  const size_t fullest = std::ranges::max_element(hot.bySlot) - hot.bySlot.begin();
  const double use = partOf(hot.bySlot[fullest], hot.bundles);
  verdict.reason +=
      fmt::format(" Its {} slot is used in {} of the bundles, and {} hold only NOPs.",
                  slotTitle(fullest), percent(use), percent(partOf(hot.empty, hot.bundles)));
  if (use >= kFullSlot) {
    verdict.limit = "issue";
    verdict.headline = fmt::format("The {} slot is the limit", slotTitle(fullest));
    verdict.advice.emplace_back("Only fewer instructions in that slot will help: hoist what does "
                                "not change, reuse what is loaded, or use narrower lanes.");
  } else {
    verdict.limit = "latency";
    verdict.headline = "Waiting for results is the limit";
    verdict.advice.emplace_back("Give the slots independent work: take several rows in each "
                                "iteration, and split a long sum among several accumulators.");
  }
  return verdict;
}

std::string bundleSummary(const Report& report) {
  const Bundles& bundles = *report.bundles;
  std::string text = printable(report.summary()) + '\n';
  const auto row = [&](const std::string& title, const Issued& issued, const std::string& remark) {
    text +=
        fmt::format("  {:<28}{:>13}{:>7}{:>13}{}{}\n", printable(title), grouped(issued.cycles()),
                    percent(partOf(issued.cycles(), bundles.all.cycles())), grouped(issued.bundles),
                    slotCells(issued), remark);
  };
  text += fmt::format("  {:<28}{:>13}{:>7}{:>13}{:>7}{:>7}{:>7}{:>7}\n", "", "cycles", "share",
                      "bundles", slotTitle(0), slotTitle(1), slotTitle(2), slotTitle(3));
  row("all", bundles.all, "");
  for (const CodeLoop& loop :
       std::span(bundles.loops).first(std::min(bundles.loops.size(), kSummaryRows)))
    row("loop at " + placeText(loop.location), loop.own,
        fmt::format("  {} x {:.1f}", grouped(loop.iterations), loop.each(loop.own.cycles())));

  // In assembly a line is a bundle, and its figures would repeat those of its loop.
  if (report.kernels.front().generated) {
    std::vector<CodeLine> hottest(std::min(bundles.lines.size(), kSummaryRows));
    std::ranges::partial_sort_copy(bundles.lines, hottest, [](const auto& a, const auto& b) {
      return a.issued.cycles() > b.issued.cycles();
    });
    for (const CodeLine& line : hottest)
      text +=
          fmt::format("  {:<28}{:>13}{:>7}{:>13}\n", printable("line " + placeText(line.location)),
                      grouped(line.issued.cycles()),
                      percent(partOf(line.issued.cycles(), bundles.all.cycles())),
                      grouped(line.issued.bundles));
  }
  for (size_t cause = 0; cause < kWaits.size(); ++cause)
    if (partOf(bundles.all.waits.byCause[cause], bundles.all.cycles()) >= kFewestShown)
      text += fmt::format("  for {}\n", printable(waitText(bundles, static_cast<Wait>(cause))));
  const Verdict verdict = judgeBundles(report);
  return text + fmt::format("{}. {}\n", verdict.headline, printable(verdict.reason));
}

Json bundleFigures(const Bundles& bundles) {
  Json figures = issuedFigures(bundles.all);
  figures.update({{"boxes", bundles.boxes}, {"loops", Json::array()}});
  for (const CodeLoop& loop : bundles.loops) {
    Json& row = figures["loops"].emplace_back(issuedFigures(loop.own));
    row.update({{"place", placeText(loop.location)},
                {"iterations", loop.iterations},
                {"each", loop.each(loop.own.cycles())}});
  }
  return figures;
}

} // namespace tw::trace
