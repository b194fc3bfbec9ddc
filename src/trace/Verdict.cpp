// A launch cannot be shorter than the time for which any one resource works. So the verdict takes
// the busiest resource of each kind, and names the busiest of those if it works for most of the
// launch. Only then does it count a processor's waits for its transfers, since a processor that
// waits for a full DRAM bank looks just as occupied. Failing that too, the stages take turns.

#include "trace/Verdict.h"

#include "support/Text.h"
#include "trace/BundleViews.h"
#include "trace/Format.h"

namespace tw::trace {
namespace {

/// Time that is worth a piece of advice.
constexpr double kNotable = 0.15;
/// Below this, a transfer costs more to start than to carry.
constexpr uint64_t kSmallTransfer = 512;

class Judge {
public:
  explicit Judge(const Report& report) : report(report) {}

  Verdict run() {
    const auto signals = [](const StateCycles& cycles) { return cycles[State::Signal]; };
    const Busiest engine = busiest(false, &StateCycles::busy);
    const Busiest issuer = busiest(true, &StateCycles::busy);
    const Busiest mover = busiest(true, &StateCycles::work);
    const Busiest waiter = busiest(true, signals);
    double bank = 0;
    double allBanks = 0;
    for (const Bank& each : report.banks) {
      bank = std::max(bank, report.load(each));
      allBanks += report.load(each) / static_cast<double>(report.banks.size());
    }
    const auto link = std::ranges::max_element(report.links, {}, &Link::busy);
    const double linkLoad = link == report.links.end() ? 0 : report.share(link->busy);
    verdict.loads = {{"dram", bank},
                     {"network", linkLoad},
                     {"compute", engine.share},
                     {"data_movement", mover.share}};

    const double most = std::max({bank, linkLoad, engine.share, issuer.share});
    if (report.cycles == 0)
      conclude("none", "Nothing ran", "No processor spent a cycle.");
    else if (bank >= kSaturated && (most == bank || most == linkLoad))
      blameDram(bank, allBanks, linkLoad);
    else if (most >= kSaturated && most == linkLoad)
      blameLink(*link);
    else if (most >= kSaturated && most == engine.share)
      blameEngine(engine);
    else if (most >= kSaturated)
      blameIssue(issuer);
    else if (mover.share >= kSaturated)
      blameLatency(mover, bank, linkLoad);
    else if (waiter.share > std::max(engine.share, mover.share))
      blameSignals(waiter);
    else
      blameTurns(engine, mover);
    if (most < 1 - kNotable) // Else there is no idle time for a buffer to win back.
      adviseOnBuffers();
    adviseOnNodes();
    return std::move(verdict);
  }

private:
  struct Busiest {
    const Track* track = nullptr;
    double share = 0;
  };

  template <typename Measure>
  Busiest busiest(bool movesData, Measure measure) const {
    Busiest best;
    for (const Track& track : report.tracks) {
      const double share = report.share(std::invoke(measure, track.cycles));
      if (report.threads[track.thread].movesData == movesData && share > best.share)
        best = {&track, share};
    }
    return best;
  }

  /// Where the track's thread has the most of `measure`.
  template <typename Measure>
  std::string worstLine(const Track& track, Measure measure) const {
    const auto amount = [&](const Line& line) {
      return line.thread == track.thread ? std::invoke(measure, line.cycles) : 0;
    };
    return placeText(std::ranges::max_element(report.lines, {}, amount)->location);
  }

  std::string nameOf(const Track& track) const {
    const Thread& thread = report.threads[track.thread];
    return fmt::format("the {} of '{}' on {}", thread.role, report.kernelOf(track.thread).name,
                       nodeText(report.nodes[track.node]));
  }

  void conclude(std::string_view limit, std::string headline, std::string reason) {
    verdict.limit = limit;
    verdict.headline = std::move(headline);
    verdict.reason = std::move(reason);
    verdict.reason[0] = static_cast<char>(std::toupper(verdict.reason[0]));
  }

  template <typename... Arguments>
  void advise(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
    verdict.advice.push_back(fmt::format(format, std::forward<Arguments>(arguments)...));
  }

  void adviseOnBytes() {
    advise("Move fewer bytes: use a narrower format, or keep in L1 what is used again.");
    if (report.nodes.size() > 1 && report.traffic[Route::Multicast].transfers == 0)
      advise("If several nodes read the same data, let one read it and multicast it.");
  }

  void blameDram(double bank, double allBanks, double link) {
    const uint64_t bytes =
        report.traffic[Route::DramRead].bytes + report.traffic[Route::DramWrite].bytes;
    conclude("dram", "DRAM bandwidth is the limit",
             fmt::format("{} go to or from DRAM, which keeps its busiest bank at work for {} of "
                         "the launch and the average bank for {}.",
                         bytesText(bytes), percent(bank), percent(allBanks)));
    if (link > bank)
      verdict.reason += fmt::format(" The busiest link is at {}.", percent(link));
    if (allBanks < bank / 2)
      advise("Spread the traffic over the banks: neighbouring pages lie in different ones, so "
             "avoid strides that are a multiple of {} pages.",
             report.banks.size());
    adviseOnBytes();
  }

  void blameLink(const Link& link) {
    conclude("network", "A link of the network is the limit",
             fmt::format("the link from router ({}, {}) to ({}, {}) on NoC {} carries data for {} "
                         "of the launch.",
                         link.from.x, link.from.y, link.to.x, link.to.y, link.network,
                         percent(report.share(link.busy))));
    adviseOnBytes();
    advise("Spread the traffic: move part of it to the other NoC, or to nodes in other rows and "
           "columns.");
  }

  void blameEngine(const Busiest& engine) {
    const Thread& thread = report.threads[engine.track->thread];
    conclude("compute", fmt::format("Compute is the limit: the {}", thread.role),
             fmt::format("{} is busy for {} of the launch, most of all at {}.",
                         nameOf(*engine.track), percent(engine.share),
                         worstLine(*engine.track, &StateCycles::busy)));
    advise("{}", thread.advice);
  }

  void blameIssue(const Busiest& issuer) {
    conclude("issue", "The instructions of a data-movement kernel are the limit",
             fmt::format("{} runs its own code for {} of the launch, most of all at {}.",
                         nameOf(*issuer.track), percent(issuer.share),
                         worstLine(*issuer.track, &StateCycles::busy)));
    if (const Flow all = report.traffic.payload(); all.bytes < kSmallTransfer * all.transfers)
      advise("Use fewer, larger transfers: the average one is {}.",
             bytesText(all.bytes / all.transfers));
    advise("{}", report.threads[issuer.track->thread].advice);
  }

  void blameLatency(const Busiest& mover, double bank, double link) {
    const StateCycles& cycles = mover.track->cycles;
    conclude("latency", "Waiting for transfers is the limit",
             fmt::format("{} spends {} of the launch waiting for its transfers, most of all at {}, "
                         "and {} starting them. Yet no DRAM bank is more than {} loaded, and no "
                         "link more than {}.",
                         nameOf(*mover.track), percent(report.share(cycles.inTransfers())),
                         worstLine(*mover.track, &StateCycles::inTransfers),
                         percent(report.share(cycles.busy())), percent(bank), percent(link)));
    const Traffic& traffic = report.traffic;
    if (const uint64_t barriers = traffic.readBarriers + traffic.writeBarriers)
      advise("Keep more in flight: use larger blocks, or start several copies before waiting for "
             "any. A wait now covers {} on average.",
             bytesText(traffic.payload().bytes / barriers));
    if (std::max(bank, link) > kSaturated / 2)
      adviseOnBytes();
    else
      advise("{}", report.threads[mover.track->thread].advice);
  }

  void blameSignals(const Busiest& waiter) {
    const auto signals = [](const StateCycles& cycles) { return cycles[State::Signal]; };
    conclude("signals", "Nodes wait for each other",
             fmt::format("{} waits for a signal for {} of the launch, most of all at {}, and no "
                         "resource is at work for as long.",
                         nameOf(*waiter.track), percent(waiter.share),
                         worstLine(*waiter.track, signals)));
    advise("Exchange larger blocks less often, and give each node work to do while it waits.");
  }

  void blameTurns(const Busiest& engine, const Busiest& mover) {
    conclude("overlap", "The stages take turns",
             fmt::format("no resource is at work for most of the launch: data movement for {} at "
                         "most, and compute for {}. Each waits for the one before it.",
                         percent(mover.share), percent(engine.share)));
    advise("Stages overlap only when several blocks pass through each node. If few do, use "
           "smaller blocks; if many do, look in the timeline for the wait that repeats.");
  }

  /// With one block, the producer cannot fill the next while the consumer uses this one.
  void adviseOnBuffers() {
    if (verdict.limit == "dram" || verdict.limit == "network")
      return;
    std::vector<std::string> names;
    for (uint32_t i = 0; i < report.buffers.size(); ++i) {
      const Buffer& buffer = report.buffers[i];
      const auto share = [&](Action action) {
        return report.share(report.stalledOn(i, action)) / std::max(buffer.nodes, 1U);
      };
      if (buffer.pages < 2 * buffer.pagesPerBlock &&
          std::min(share(Action::Reserve), share(Action::Wait)) > kNotable / 3)
        names.push_back(fmt::format("'{}'", buffer.name));
    }
    if (!names.empty())
      verdict.advice.insert(
          verdict.advice.begin(),
          fmt::format("Give {} room for a second block: with one, producer and consumer wait for "
                      "each other in turn.",
                      joined(names, " and ")));
  }

  void adviseOnNodes() {
    if (verdict.limit != "compute" && verdict.limit != "issue" && verdict.limit != "latency")
      return;
    std::vector<Cycles> ends(report.nodes.size());
    for (const Track& track : report.tracks)
      ends[track.node] = std::max(ends[track.node], track.end);
    const double mean = report.share(std::accumulate(ends.begin(), ends.end(), 0.0)) /
                        static_cast<double>(ends.size());
    if (mean < 1 - 2 * kNotable)
      advise("Share the work more evenly: the average node is done after {} of the launch.",
             percent(mean));
    if (2 * report.nodes.size() <= report.floorplan.workers.size())
      advise("Use more nodes: this launch runs on {} of {}.", report.nodes.size(),
             report.floorplan.workers.size());
  }

  const Report& report;
  Verdict verdict;
};

} // namespace

Verdict judge(const Report& report) {
  return report.bundles ? judgeBundles(report) : Judge(report).run();
}

} // namespace tw::trace
