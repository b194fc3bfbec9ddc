// A VLIW loop cannot be shorter than the instructions of its fullest slot. So the verdict looks at
// the hottest loop: either a slot is nearly always taken there, or bundles go by in waiting.

#include "trace/BundleViews.h"

#include <nlohmann/json.hpp>

namespace tw::trace {
namespace {

constexpr double kFullSlot = 0.7;
constexpr size_t kSummaryRows = 5;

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
  return {{"bundles", issued.bundles}, {"empty", issued.empty}, {"slots", issued.bySlot}};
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

  const CodeLoop* loop = bundles.loops.empty() ? nullptr : &bundles.loops.front();
  const Issued& hot = loop ? loop->own : bundles.all;
  const size_t fullest = std::ranges::max_element(hot.bySlot) - hot.bySlot.begin();
  const double use = partOf(hot.bySlot[fullest], hot.bundles);
  verdict.reason =
      loop ? fmt::format("The loop at {} takes {} of the bundles, {:.1f} for each iteration.",
                         placeText(loop->location),
                         percent(partOf(hot.bundles, bundles.all.bundles)),
                         partOf(hot.bundles, loop->iterations))
           : "The kernel runs no loop.";
  verdict.reason +=
      fmt::format(" Its {} slot is used in {} of them, and {} hold only NOPs.", slotTitle(fullest),
                  percent(use), percent(partOf(hot.empty, hot.bundles)));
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
    text += fmt::format("  {:<30}{:>13}{:>7}{}{}\n", printable(title), grouped(issued.bundles),
                        percent(partOf(issued.bundles, bundles.all.bundles)), slotCells(issued),
                        remark);
  };
  text += fmt::format("  {:<30}{:>13}{:>7}{:>7}{:>7}{:>7}{:>7}\n", "", "bundles", "share",
                      slotTitle(0), slotTitle(1), slotTitle(2), slotTitle(3));
  row("all", bundles.all, "");
  for (const CodeLoop& loop :
       std::span(bundles.loops).first(std::min(bundles.loops.size(), kSummaryRows)))
    row("loop at " + placeText(loop.location), loop.own,
        fmt::format("  {} x {:.1f}", grouped(loop.iterations),
                    partOf(loop.own.bundles, loop.iterations)));

  // In assembly a line is a bundle, and its figures would repeat those of its loop.
  if (report.kernels.front().generated) {
    std::vector<CodeLine> hottest(std::min(bundles.lines.size(), kSummaryRows));
    std::ranges::partial_sort_copy(bundles.lines, hottest, [](const auto& a, const auto& b) {
      return a.issued.bundles > b.issued.bundles;
    });
    for (const CodeLine& line : hottest)
      text += fmt::format("  {:<30}{:>13}{:>7}\n", printable("line " + placeText(line.location)),
                          grouped(line.issued.bundles),
                          percent(partOf(line.issued.bundles, bundles.all.bundles)));
  }
  const Verdict verdict = judgeBundles(report);
  return text + fmt::format("{}. {}\n", verdict.headline, printable(verdict.reason));
}

Json bundleFigures(const Bundles& bundles) {
  Json figures = issuedFigures(bundles.all);
  figures.update({{"boxes", bundles.boxes}, {"loops", Json::array()}});
  for (const CodeLoop& loop : bundles.loops) {
    Json& row = figures["loops"].emplace_back(issuedFigures(loop.own));
    row.update({{"place", placeText(loop.location)}, {"iterations", loop.iterations}});
  }
  return figures;
}

} // namespace tw::trace
