// Everything here follows from how often each bundle ran, and how long it waited.

#include "tpc/sim/Profile.h"

#include "support/Text.h"
#include "tpc/isa/Clock.h"
#include "trace/Bundles.h"

#include <filesystem>

namespace tw::tpc::sim {
namespace {

using trace::Issued;
using trace::State;
using trace::Wait;
using trace::Waits;

trace::StateCycles statesOf(uint64_t bundles, const Waits& waits) {
  trace::StateCycles cycles;
  cycles[State::Busy] = bundles;
  for (size_t cause = 0; cause < trace::kWaits.size(); ++cause)
    cycles[trace::kWaits[cause].state] += waits.byCause[cause];
  return cycles;
}

bool reachesGlobalMemory(const Instruction& instruction) {
  return is(instruction.op, OpClass::Tensor) || is(instruction.op, OpClass::Direct) ||
         instruction.op == Op::LdG || instruction.op == Op::StG;
}

/// The slot whose instruction a bundle waits for.
Slot slotOf(const Bundle& bundle, Wait wait) {
  if (wait == Wait::Jump)
    return Slot::Spu;
  const bool loads = reachesGlobalMemory(bundle[Slot::Load]);
  return wait == Wait::StorePort || wait == Wait::Fence || (wait != Wait::Lookup && !loads)
             ? Slot::Store
             : Slot::Load;
}

class Profiler {
public:
  Profiler(const Code& code, const Run& run)
      : code(code), run(run), listingPath(code.path + " (disassembled)"), lineOf(code.size()),
        waits(run.waitsByBundle) {}

  trace::Report build() {
    report.name = code.object.name.empty() ? std::filesystem::path(code.path).stem().string()
                                           : code.object.name;
    report.chip = name(code.arch);
    const Clock& clock = clockOf(code.arch);
    report.clockGhz = clock.gigahertz;
    report.cycles = run.cycles;
    report.floorplan.size = {clock.cores, 1};
    for (uint32_t core = 0; core < clock.cores; ++core)
      report.floorplan.workers.push_back({core, 0});
    report.traffic[trace::Route::DramRead].bytes = run.bytesRead;
    report.traffic[trace::Route::DramWrite].bytes = run.bytesWritten;
    placeBundles();
    report.location = places.front();
    const bool isCompiled = code.object.parameters && !code.object.lines.empty();
    report.kernels.push_back({report.name, listingPath, code.listing(), isCompiled});
    report.threads.push_back({.processor = "TPC", .role = "core"});
    figures.boxes = run.boxes.size();
    shareBandwidthWaits();
    countLines();
    countLoops();
    scheduleBoxes();
    report.bundles = std::make_shared<trace::Bundles>(std::move(figures));
    return std::move(report);
  }

private:
  /// A bundle belongs to the line of its most telling instruction, and one of NOPs to the line that
  /// waits for it. The padding at the end of a loop belongs to the loop.
  void placeBundles() {
    places.resize(code.size());
    SourceLocation following;
    for (uint32_t bundle = code.size(); bundle-- > 0;) {
      const DecodedBundle& decoded = code.bundles[bundle];
      if (decoded.endsLoop && decoded.loop != kNoLoop)
        following = code.object.locate(code.loops[decoded.loop].start, Slot::Spu);
      for (const Slot slot : {Slot::Spu, Slot::Load, Slot::Store, Slot::Vpu})
        if (SourceLocation place = code.object.locate(bundle, slot); place.known())
          following = std::move(place);
      places[bundle] = following;
    }
    for (uint32_t bundle = 0; bundle < code.size(); ++bundle) {
      if (code.object.lines.empty())
        places[bundle] = {listingPath, bundle + 1};
      else if (!places[bundle].known() && bundle > 0)
        places[bundle] = places[bundle - 1];
    }
  }

  /// They are known only by box, so each access to global memory gets an equal share.
  void shareBandwidthWaits() {
    uint64_t left = 0, accesses = 0;
    for (const BoxRun& box : run.boxes)
      left += box.waits[Wait::Bandwidth];
    const auto accessesOf = [&](uint32_t bundle) {
      return run.runsByBundle[bundle] *
             std::ranges::count_if(code.bundles[bundle].slots, reachesGlobalMemory);
    };
    for (uint32_t bundle = 0; bundle < code.size(); ++bundle)
      accesses += accessesOf(bundle);
    for (uint32_t bundle = 0; bundle < code.size() && accesses != 0; ++bundle) {
      const uint64_t own = accessesOf(bundle);
      const auto share = static_cast<uint64_t>(
          static_cast<double>(left) * (static_cast<double>(own) / static_cast<double>(accesses)));
      left -= waits[bundle][Wait::Bandwidth] = share;
      accesses -= own;
    }
  }

  void count(Issued& issued, uint32_t bundle) const {
    const uint64_t runs = run.runsByBundle[bundle];
    const auto& slots = code.bundles[bundle].slots;
    issued.bundles += runs;
    issued.waits += waits[bundle];
    issued.empty += std::ranges::all_of(slots, &Instruction::isNop) ? runs : 0;
    for (size_t slot = 0; slot < slots.size(); ++slot)
      issued.bySlot[slot] += slots[slot].isNop() ? 0 : runs;
  }

  void countLines() {
    using Key = std::pair<std::string, uint32_t>;
    std::map<Key, Issued> byLine;
    std::map<Key, std::vector<uint32_t>> bundlesByLine;
    for (uint32_t bundle = 0; bundle < code.size(); ++bundle) {
      if (run.runsByBundle[bundle] == 0)
        continue;
      count(figures.all, bundle);
      Issued one;
      count(one, bundle);
      const Key key{places[bundle].file, places[bundle].line};
      byLine[key].bundles += one.bundles;
      byLine[key].empty += one.empty;
      bundlesByLine[key].push_back(bundle);
      const auto ownLine = [&](Slot slot) -> Issued& {
        const SourceLocation own = code.object.locate(bundle, slot);
        return byLine[own.known() ? Key{own.file, own.line} : key];
      };
      for (const Slot slot : kSlots)
        ownLine(slot).bySlot[static_cast<size_t>(slot)] += one.bySlot[static_cast<size_t>(slot)];
      for (size_t cause = 0; cause < trace::kWaits.size(); ++cause)
        ownLine(slotOf(code.bundles[bundle], static_cast<Wait>(cause))).waits.byCause[cause] +=
            one.waits.byCause[cause];
    }
    for (const auto& [key, issued] : byLine)
      figures.lines.push_back({{key.first, key.second}, issued});

    for (const auto& [key, bundles] : bundlesByLine) {
      trace::Line line{.location = {key.first, key.second}};
      for (const uint32_t bundle : bundles) {
        const uint64_t runs = run.runsByBundle[bundle];
        lineOf[bundle] = report.lines.size();
        report.sites.push_back({lineOf[bundle], bundle + 1});
        const trace::StateCycles cycles = report.sites.back().cycles =
            statesOf(runs, waits[bundle]);
        line.cycles += cycles;
        line.runs +=
            {runs, cycles.total(), cycles.total() / runs, (cycles.total() + runs - 1) / runs};
      }
      report.lines.push_back(std::move(line));
    }
  }

  void countLoops() {
    std::vector<trace::CodeLoop>& loops = figures.loops;
    const auto add = [&](uint32_t control, uint32_t first, uint32_t last, uint64_t trips) {
      const FactsEntry* entry = findFacts(code.object.facts, control, Slot::Spu);
      const Facts facts = entry ? entry->facts : Facts{};
      const uint32_t copies = std::max(facts.copies, 1U);
      loops.push_back({placeOfControl(control), first, last, control < first, trips,
                       std::max(facts.unroll, 1U) * copies,
                       (facts.unroll != 0 ? run.iterationsByBundle[control] : trips) * copies});
    };
    for (const HardwareLoop& loop : code.loops)
      add(loop.start, loop.first(), loop.last, run.runsByBundle[loop.last]);
    // Of the jumps back to one bundle, the last closes the loop.
    std::map<uint32_t, std::pair<uint32_t, uint64_t>> jumpsTo;
    for (uint32_t bundle = 0; bundle < code.size(); ++bundle)
      if (const std::optional<uint32_t> target = code.targetOf(bundle); target && *target <= bundle)
        jumpsTo[*target] = {bundle, jumpsTo[*target].second + run.runsByBundle[bundle]};
    for (const auto& [first, jumps] : jumpsTo)
      add(jumps.first, first, jumps.first, std::min(jumps.second, run.runsByBundle[first]));

    std::ranges::sort(loops, {}, [](const auto& loop) { return loop.last - loop.first; });
    std::vector<bool> isTaken(code.size());
    for (trace::CodeLoop& loop : loops) {
      for (uint32_t bundle = loop.first; bundle <= loop.last; ++bundle) {
        if (!isTaken[bundle])
          count(loop.own, bundle);
        isTaken[bundle] = true;
      }
    }
    std::erase_if(loops, [](const auto& loop) { return loop.iterations == 0; });
    std::ranges::sort(loops, {},
                      [](const auto& loop) { return std::pair(~loop.own.cycles(), loop.first); });
  }

  SourceLocation placeOfControl(uint32_t bundle) const {
    const SourceLocation own = code.object.locate(bundle, Slot::Spu);
    return own.known() ? own : places[bundle];
  }

  void scheduleBoxes() {
    for (uint32_t core = 0; core < std::min(report.floorplan.workers.size(), run.boxes.size());
         ++core) {
      report.nodes.push_back({{core, 0}, {core, 0}, core});
      report.tracks.push_back({.node = core});
    }
    report.hasTimelines = run.hasEvents;
    report.timelines.resize(run.hasEvents ? report.tracks.size() : 0);
    report.zones.push_back({0, "box", report.location});
    for (const BoxRun& box : run.boxes) {
      trace::Track& track = report.tracks[box.core];
      if (run.hasEvents)
        addEvents(track, box);
      track.zones[0].add(box.cycles());
      track.cycles += statesOf(box.bundles, box.waits);
      track.end = box.begin + box.cycles();
    }
  }

  uint32_t zoneOf(uint32_t start) {
    const auto [entry, isNew] = zones.try_emplace(start, report.zones.size());
    if (isNew)
      report.zones.push_back({0, concat("loop of bundle ", start), placeOfControl(start)});
    return entry->second;
  }

  /// Time is shown at the line of the innermost loop that is running.
  void addEvents(const trace::Track& track, const BoxRun& box) {
    trace::Timeline& timeline = report.timelines[track.node];
    const trace::Cycles origin = box.begin;
    timeline.zones.push_back({origin, origin + box.cycles(), 0, 0});
    std::vector<LoopRun> open{{.end = box.cycles()}};
    // Waits for bandwidth slow the whole box evenly.
    const auto stretched = [&](uint64_t time) {
      const auto alone = static_cast<double>(box.cycles() - box.waits[Wait::Bandwidth]);
      return time + static_cast<uint64_t>(static_cast<double>(time) / alone *
                                          static_cast<double>(box.waits[Wait::Bandwidth]));
    };
    const auto spendUntil = [&](uint64_t time) {
      if (origin + time > (timeline.spans.empty() ? 0 : timeline.spans.back().end))
        timeline.spans.push_back({origin + time, lineOf[open.back().start]});
    };
    const auto closeTo = [&](size_t depth) {
      for (; open.size() > depth; open.pop_back())
        spendUntil(open.back().end);
    };
    for (LoopRun loop : box.loops) {
      loop.begin = stretched(loop.begin);
      loop.end = stretched(loop.end);
      closeTo(loop.depth + 1);
      spendUntil(loop.begin);
      open.push_back(loop);
      timeline.zones.push_back(
          {origin + loop.begin, origin + loop.end, zoneOf(loop.start), loop.depth + 1});
    }
    closeTo(0);
  }

  const Code& code;
  const Run& run;
  const std::string listingPath;
  std::vector<SourceLocation> places; ///< By bundle, as are the next two.
  std::vector<uint32_t> lineOf;
  std::vector<Waits> waits;
  std::map<uint32_t, uint32_t> zones; ///< By the bundle of the LOOP.
  trace::Bundles figures;
  trace::Report report;
};

} // namespace

trace::Report profile(const Code& code, const Run& run) { return Profiler(code, run).build(); }

} // namespace tw::tpc::sim
