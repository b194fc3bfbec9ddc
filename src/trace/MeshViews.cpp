// A link between chips limits a launch as one within a chip does; see Verdict.cpp. If none does,
// the slowest chip has the last word.

#include "trace/MeshViews.h"

#include "trace/Figures.h"
#include "trace/Verdict.h"

#include <nlohmann/json.hpp>

namespace tw::trace {
namespace {

/// Below this, a router takes longer over a packet than its link does.
constexpr uint64_t kSmallPacket = 3072;
/// Chips that ran apart have no places, and are shown in rows of so many.
constexpr uint32_t kChipsInARow = 8;

struct LinkOfChip {
  uint32_t from;
  const EthernetLink* link;
  double load;
};

/// The busiest first.
std::vector<LinkOfChip> linksOf(const Launch& launch) {
  const auto cycles = static_cast<double>(std::max<Cycles>(cyclesOf(launch), 1));
  std::vector<LinkOfChip> links;
  for (const Report* chip : launch)
    for (const EthernetLink& link : chip->ethernetLinks)
      links.push_back({chip->device.value_or(0), &link,
                       std::min(static_cast<double>(link.busy) / cycles, 1.0)});
  std::ranges::sort(links, {}, [](const LinkOfChip& each) {
    return std::tuple(-each.load, each.from, each.link);
  });
  return links;
}

std::string describeLink(const LinkOfChip& each) {
  return fmt::format("link {} from chip {} {} to chip {}", each.link->number, each.from,
                     each.link->direction, each.link->to);
}

void adviseOnLinks(const std::vector<LinkOfChip>& links, Verdict& verdict) {
  const LinkOfChip& busiest = links.front();
  const auto isBeside = [&](const LinkOfChip& each) {
    return each.from == busiest.from && each.link->to == busiest.link->to;
  };
  if (std::ranges::count_if(links, isBeside) == 1)
    verdict.advice.emplace_back(
        "Use more of the links between the two chips: only one carries data.");
  if (std::ranges::none_of(links, [&](const LinkOfChip& each) {
        return each.from == busiest.link->to && each.link->to == busiest.from &&
               each.load > busiest.load / 2;
      }))
    verdict.advice.emplace_back("Send both ways: a link carries as much back as it does forth.");
  verdict.advice.emplace_back("Send fewer bytes: use a narrower format, or reduce before sending.");
}

Verdict judgeMesh(const Launch& launch, const std::vector<LinkOfChip>& links) {
  const Report& slowest = slowestOf(launch);
  Verdict verdict = judge(slowest);
  verdict.reason = fmt::format("Chip {} ends last. {}", slowest.device.value_or(0), verdict.reason);
  if (links.empty())
    return verdict;
  const LinkOfChip& busiest = links.front();
  const bool waits = verdict.limit == "signals" || verdict.limit == "latency";
  const bool chipIsBusier = std::ranges::any_of(verdict.loads, [&](const Load& load) {
    return load.name != "data_movement" && load.share > busiest.load;
  });
  verdict.loads.push_back({"ethernet", busiest.load});
  if (busiest.load >= kSaturated && !chipIsBusier) {
    verdict = {.limit = "ethernet",
               .headline = "A link between chips is the limit",
               .reason = fmt::format(
                   "The busiest is {}. It carries {}, which takes {} of the launch.",
                   describeLink(busiest), bytesText(busiest.link->bytes), percent(busiest.load)),
               .loads = verdict.loads};
    adviseOnLinks(links, verdict);
  } else if (waits) {
    verdict.reason +=
        fmt::format(" No link between chips is more than {} loaded.", percent(busiest.load));
    if (const uint64_t mean = busiest.link->bytes / busiest.link->packets; mean < kSmallPacket)
      verdict.advice.push_back(
          fmt::format("Send fewer, fuller packets: on the busiest link the average one holds {}.",
                      bytesText(mean)));
  }
  return verdict;
}

} // namespace

const Report& slowestOf(const Launch& launch) {
  return **std::ranges::max_element(launch, {}, &Report::cycles);
}

Cycles cyclesOf(const Launch& launch) { return slowestOf(launch).cycles; }

std::string linkText(const EthernetLink& link) {
  return fmt::format("{} {}", link.direction, link.number);
}

Json meshFigures(const Launch& launch) {
  const auto count = static_cast<uint32_t>(launch.size());
  const MeshPlace shape = launch.front()->mesh.value_or(
      MeshPlace{(count + kChipsInARow - 1) / kChipsInARow, std::min(count, kChipsInARow)});
  const std::vector<LinkOfChip> links = linksOf(launch);
  Json figures = {{"rows", shape.rows},
                  {"columns", shape.columns},
                  {"verdict", verdictFigures(judgeMesh(launch, links))},
                  {"chips", Json::array()},
                  {"links", Json::array()}};
  for (const Report* chip : launch)
    figures["chips"].push_back({{"device", chip->device.value_or(0)},
                                {"place", chip->mesh ? chip->mesh->chip : figures["chips"].size()},
                                {"cycles", chip->cycles}});
  for (const auto& [from, link, load] : links)
    figures["links"].push_back({{"source", from},
                                {"target", link->to},
                                {"direction", link->direction},
                                {"link", link->number},
                                {"packets", link->packets},
                                {"bytes", link->bytes},
                                {"load", load}});
  return figures;
}

std::string meshFiguresText(const Launch& launch) { return dump(meshFigures(launch)); }

std::string meshSummary(const Launch& launch) {
  const Report& slowest = slowestOf(launch);
  std::string text = fmt::format("=== MESH SUMMARY ===\n{}: {} cycles on {} chips\n",
                                 printable(slowest.name), grouped(slowest.cycles), launch.size());
  for (const Report* chip : launch)
    text +=
        fmt::format("  chip {:<3}{:>12} cycles\n", chip->device.value_or(0), grouped(chip->cycles));
  const std::vector<LinkOfChip> links = linksOf(launch);
  for (const LinkOfChip& each : links)
    text +=
        fmt::format("  {:<40}{:>5} busy{:>10} in {} packets\n", describeLink(each),
                    percent(each.load), bytesText(each.link->bytes), grouped(each.link->packets));
  const Verdict verdict = judgeMesh(launch, links);
  return text + fmt::format("{}. {}\n", verdict.headline, printable(verdict.reason));
}

} // namespace tw::trace
