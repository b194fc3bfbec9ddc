// The events of TT-Lang's simulator, one JSON object a line, in order of time.
//
// That simulator sees copies of blocks where we see transfers of pages. So the transfers that one
// line starts to one tensor or set of nodes, with no barrier or hand-over between them, are a copy.

#include "trace/Derived.h"
#include "trace/MeshViews.h"

#include <nlohmann/json.hpp>

#include <deque>

namespace tw::trace {
namespace {

struct Copy {
  Transfer first;
  Cycles arrived = 0;
  uint64_t dramBytes = 0;
  uint64_t localBytes = 0;
  uint64_t remoteBytes = 0;
};

std::vector<Copy> copiesOf(const Timeline& timeline, Place here) {
  std::vector<Copy> copies;
  auto step = timeline.steps.begin();
  for (const Transfer& transfer : timeline.transfers) {
    if (transfer.route == Route::Signal)
      continue;
    bool apart = copies.empty();
    for (; step != timeline.steps.end() && step->end < transfer.issued; ++step)
      apart = true;
    if (!apart) {
      const Transfer& first = copies.back().first;
      apart =
          first.line != transfer.line || first.tensor != transfer.tensor ||
          reads(first.route) != reads(transfer.route) ||
          (first.tensor == kNone && (first.first != transfer.first || first.last != transfer.last));
    }
    Copy& copy = apart ? copies.emplace_back(Copy{transfer}) : copies.back();
    copy.arrived = std::max(copy.arrived, transfer.arrived);
    if (transfer.route == Route::DramRead || transfer.route == Route::DramWrite)
      copy.dramBytes += transfer.bytes;
    else if (Place{transfer.first[0], transfer.first[1]} == here)
      copy.localBytes += transfer.bytes;
    else
      copy.remoteBytes += transfer.bytes;
  }
  return copies;
}

/// "3" for one coordinate, and "0:4" for several.
std::string rangeText(uint32_t first, uint32_t last) {
  return first == last ? std::to_string(first) : fmt::format("{}:{}", first, last + 1);
}

class LaunchLog {
public:
  LaunchLog(const Report& report, const std::set<std::string>& categories)
      : report(report), categories(categories), nodes(tracksByNode(report)) {
    for (const Buffer& buffer : report.buffers)
      bufferNames.push_back(dump(buffer.name));
    for (const Track& track : report.tracks)
      kernelNames.push_back(dump(fmt::format("node{}-{}", report.nodes[track.node].number,
                                             report.kernelOf(track.thread).name)));
  }

  /// Leaves the events in order of time.
  void gather() {
    addOperation("operation_start", 0);
    for (const NodeTracks& node : nodes) {
      addKernels(node, true);
      const std::vector<std::vector<Level>> levels = levelsOf(report, node);
      for (uint32_t track = node.first; track < node.end; ++track) {
        addSteps(track, levels);
        addStalls(track);
        addCopies(track);
      }
    }
    for (const NodeTracks& node : nodes)
      addKernels(node, false);
    addOperation("operation_end", report.cycles);

    std::ranges::sort(events, {},
                      [](const Event& event) { return std::pair(event.time, event.order); });
  }

  /// Of the first event that has not been written; the greatest time if there is none.
  Cycles nextTime() const { return written == events.size() ? UINT64_MAX : events[written].time; }

  void writeNext(Cycles origin, Chunks& out) {
    const Event& event = events[written++];
    out.print("{{\"tick\": {}, \"kernel\": {}, \"event\": \"{}\"{}{}}}\n", origin + event.time,
              event.track == kNone ? "null" : kernelNames[event.track], event.name, *event.fields,
              report.device ? fmt::format(R"(, "device": {})", *report.device) : "");
  }

private:
  struct Event {
    Cycles time;
    size_t order; ///< Among those of one cycle.
    uint32_t track;
    const char* name;
    const std::string* fields;
  };

  /// Few events have fields that no other has, so each text is kept once.
  void add(Cycles time, uint32_t track, const char* name, const std::string& fields = {}) {
    events.push_back(
        {std::min(time, report.cycles), events.size(), track, name, &*texts.insert(fields).first});
  }

  void addOperation(const char* name, Cycles time) {
    if (categories.contains("operation"))
      for (const Node& node : report.nodes)
        add(time, kNone, name,
            fmt::format(R"(, "node": {}, "operation": {})", node.number, dump(report.name)));
  }

  /// A kernel that runs on several processors lasts until the last of them ends.
  void addKernels(const NodeTracks& node, bool starts) {
    if (!categories.contains("kernel"))
      return;
    std::map<uint32_t, uint32_t> lastTrack;
    for (uint32_t track = node.first; track < node.end; ++track) {
      const uint32_t kernel = report.threads[report.tracks[track].thread].kernel;
      uint32_t& last = lastTrack.try_emplace(kernel, track).first->second;
      if (report.tracks[track].end > report.tracks[last].end)
        last = track;
    }
    for (const auto& [kernel, track] : lastTrack)
      add(starts ? report.tracks[track].begin : report.tracks[track].end, track,
          starts ? "kernel_start" : "kernel_end");
  }

  void addStalls(uint32_t track) {
    if (!categories.contains("kernel"))
      return;
    const std::string processor = fmt::format(
        R"(, "processor": "{}")", report.threads[report.tracks[track].thread].processor);
    Cycles begin = report.tracks[track].begin;
    for (const Span& span : report.timelines[track].spans) {
      if (span.state != State::Busy && span.state != State::Engine) {
        const bool onBuffer = span.state == State::Room || span.state == State::Data;
        add(begin, track, "kernel_block",
            fmt::format(R"(, "op": "{}", "on": {}{})",
                        span.state == State::Room ? "reserve" : "wait",
                        onBuffer                      ? bufferNames[span.subject]
                        : span.state == State::Signal ? "\"semaphore\""
                                                      : "\"copy\"",
                        processor));
        add(span.end, track, "kernel_unblock", processor);
      }
      begin = span.end;
    }
  }

  void addSteps(uint32_t track, const std::vector<std::vector<Level>>& levels) {
    if (!categories.contains("dfb"))
      return;
    for (const Step& step : report.timelines[track].steps) {
      if (step.action > Action::Pop)
        continue;
      const std::vector<Level>& history = levels[step.buffer];
      const auto after = std::ranges::upper_bound(history, step.end, {}, &Level::time);
      const uint32_t pages = (after == history.begin() ? 0 : std::prev(after)->pages) +
                             (step.action == Action::Reserve ? step.pages : 0);
      const uint32_t block = std::max(report.buffers[step.buffer].pagesPerBlock, 1U);
      const std::string name = R"(, "dfb": )" + bufferNames[step.buffer];
      const std::string state = fmt::format(R"({}, "occupied": {})", name, pages / block);
      if (step.action == Action::Push || step.action == Action::Pop) {
        add(step.end, track, step.action == Action::Push ? "dfb_push" : "dfb_pop", state);
        continue;
      }
      const bool reserves = step.action == Action::Reserve;
      add(step.begin, track, reserves ? "dfb_reserve_begin" : "dfb_wait_begin", name);
      add(step.end, track, reserves ? "dfb_reserve_end" : "dfb_wait_end",
          fmt::format(R"({}, "tiles": {})", state, step.pages));
    }
  }

  void addCopies(uint32_t track) {
    const Place here = report.nodes[report.tracks[track].node].logical;
    for (const Copy& copy : copiesOf(report.timelines[track], here)) {
      const Transfer& first = copy.first;
      const bool isPipe = first.buffer != kNone;
      if (isPipe && categories.contains("pipe"))
        addPipe(track, copy, here);
      if (!categories.contains("copy"))
        continue;
      const char* far = isPipe ? "Pipe" : first.tensor != kNone ? "Tensor" : "Memory";
      const bool isRead = reads(first.route);
      std::string fields = fmt::format(R"(, "src": "{}", "dst": "{}")", isRead ? far : "Block",
                                       isRead ? "Block" : far);
      if (!isPipe && first.tensor != kNone) {
        const Tensor& tensor = report.tensors[first.tensor];
        const auto pages = [&](uint64_t bytes) { return pagesOf(bytes, tensor.pageBytes); };
        fields += fmt::format(R"(, "tensor": {}, "tiles": {}, "direction": "{}", "local_l1": {}, )"
                              R"("remote_l1": {}, "dram": {})",
                              dump(tensor.name),
                              pages(copy.dramBytes + copy.localBytes + copy.remoteBytes),
                              isRead ? "read" : "write", pages(copy.localBytes),
                              pages(copy.remoteBytes), pages(copy.dramBytes));
      }
      add(first.issued, track, "copy_start", fields);
      add(copy.arrived, track, "copy_end", fields);
    }
  }

  void addPipe(uint32_t track, const Copy& copy, Place here) {
    const auto& [first, last] = std::tie(copy.first.first, copy.first.last);
    const std::string fields = fmt::format(
        R"x(, "pipe": "pipe_({},{})_to_({},{})", "tiles": {})x", here.x, here.y,
        rangeText(first[0], last[0]), rangeText(first[1], last[1]),
        pagesOf(copy.localBytes + copy.remoteBytes, report.buffers[copy.first.buffer].pageBytes));
    add(copy.first.issued, track, "pipe_send", fields);

    // The receiving kernel is the one that pushes the buffer.
    const auto pushes = [&](uint32_t thread) {
      return std::ranges::any_of(report.uses, [&](const Use& use) {
        return use.buffer == copy.first.buffer && use.action == Action::Push &&
               report.lines[use.line].thread == thread;
      });
    };
    for (const NodeTracks& node : nodes) {
      const auto [x, y] = report.nodes[node.node].logical;
      if (x < first[0] || x > last[0] || y < first[1] || y > last[1] ||
          (Place{x, y} == here && !copy.first.reachesSender))
        continue;
      uint32_t receiver = node.end - 1;
      while (receiver != node.first && !pushes(report.tracks[receiver].thread))
        --receiver;
      add(copy.arrived, receiver, "pipe_recv", fields);
    }
  }

  static uint64_t pagesOf(uint64_t bytes, uint32_t pageBytes) {
    return (bytes + pageBytes - 1) / std::max(pageBytes, 1U);
  }

  const Report& report;
  const std::set<std::string>& categories;
  const std::vector<NodeTracks> nodes;
  std::vector<std::string> bufferNames; ///< These are quoted for JSON.
  std::vector<std::string> kernelNames; ///< By track.
  std::set<std::string> texts;
  std::vector<Event> events;
  size_t written = 0;
};

} // namespace

void writeEventLog(Launches launches, const std::set<std::string>& categories, const Sink& sink) {
  Chunks out(sink);
  Cycles origin = 0;
  for (const Launch& launch : launches) {
    std::deque<LaunchLog> chips;
    for (const Report* chip : launch)
      chips.emplace_back(*chip, categories).gather();
    const auto earliest = [&] { return std::ranges::min_element(chips, {}, &LaunchLog::nextTime); };
    for (auto next = earliest(); next->nextTime() != UINT64_MAX; next = earliest())
      next->writeNext(origin, out);
    origin += cyclesOf(launch);
  }
  out.flush();
}

} // namespace tw::trace
