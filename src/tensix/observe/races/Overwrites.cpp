#include "tensix/observe/races/Overwrites.h"

namespace tw::tensix {
namespace {

/// Bounds the memory that cases take, and how long a race stays unreported.
constexpr size_t kCasesInBatch = 4096;

std::pair<uint32_t, uint32_t> overlapOf(const Access& a, const Access& b) {
  return {std::max(a.begin, b.begin), std::min(a.end, b.end)};
}

/// "row 1 repeats", "rows 1 to 7 repeat" or "rows 2, 4 repeat".
std::string repeaters(std::string_view noun, const std::set<uint32_t>& numbers) {
  const uint32_t first = *numbers.begin();
  const uint32_t last = *numbers.rbegin();
  if (first == last)
    return concat(noun, ' ', first, " repeats");
  const bool consecutive = last - first + 1 == numbers.size();
  return concat(noun, "s ", consecutive ? concat(first, " to ", last) : joined(numbers, ", "),
                " repeat");
}

} // namespace

void Overwrites::add(Place place, const Access& earlier, const Access& later) {
  cases.push_back({place, earlier, later});
}

void Overwrites::compareBefore(const Processor& self, const Command& copy, Dependency dependency) {
  for (size_t i = compared; i < cases.size(); ++i) {
    Case& each = cases[i];
    const auto& [tensor, index] = each.place;
    const std::byte* start = tensor ? tensor->page(index) : machine.l1(index);
    const auto [begin, end] = overlapOf(each.earlier, each.later);
    const std::byte* from = std::max<const std::byte*>(start + begin, copy.out);
    const std::byte* to = std::min<const std::byte*>(start + end, copy.out + copy.words[0]);
    if (from < to)
      machine.executor.push(*self.core->log,
                            {.kind = Command::Kind::Compare,
                             .words = {static_cast<uint32_t>(to - from)},
                             .a = copy.a + (from - copy.out),
                             .b = from,
                             .out = &each.differs},
                            dependency);
  }
}

void Overwrites::endTransfer() {
  compared = cases.size();
  if (compared >= kCasesInBatch) {
    machine.executor.join();
    judge();
  }
}

void Overwrites::judge() {
  const Case* previous = nullptr;
  for (const Case& each : cases) {
    const Processor& writer = processorOf(machine, each.later);
    if (each.differs != std::byte{0}) {
      reportRace(writer, each.place, each.earlier, each.later);
      continue;
    }
    Repeats& repeats =
        equal.try_emplace({chipOf(each.later.node), writer.kernel, each.later.site}, each)
            .first->second;
    repeats.nodes.insert(std::minmax(each.earlier.node, each.later.node));
    // A write that repeats several others is wasted only once.
    if (!previous || !previous->later.sameProcessor(each.later) ||
        previous->place.index != each.place.index || previous->later.begin != each.later.begin) {
      const auto [begin, end] = overlapOf(each.earlier, each.later);
      repeats.bytes += end - begin;
    }
    previous = &each;
  }
  cases.clear();
  compared = 0;
}

std::string Overwrites::describeWaste(const Repeats& repeats, const Kernel& kernel) const {
  const auto coordinate = [&](uint32_t node, size_t axis) -> uint32_t {
    const Coord logical = machine.coreWithId(node).logical;
    return axis == 0 ? logical.x : logical.y;
  };
  std::set<uint32_t> nodes;
  std::array<std::set<uint32_t>, 2> lines; // The columns, and the rows, that take part.
  std::array<std::set<uint32_t>, 2> repeating;
  for (const auto& [low, high] : repeats.nodes) {
    nodes.insert({low, high});
    for (const size_t axis : {0, 1}) {
      const auto [first, second] = std::minmax({coordinate(low, axis), coordinate(high, axis)});
      lines[axis].insert({first, second});
      if (first != second)
        repeating[axis].insert(second);
    }
  }
  if (chipOf(*nodes.begin()) != chipOf(*nodes.rbegin()))
    return "several chips repeat one another";
  if (repeating[0].empty() && repeating[1].empty())
    return "a node writes them twice";

  std::string text = concat(counted(nodes.size(), "node"), " repeat one another");
  if (const size_t axis = repeating[0].empty();
      repeating[1 - axis].empty() && lines[axis].size() == repeating[axis].size() + 1) {
    const char* noun = axis == 0 ? "column" : "row";
    text = concat(repeaters(noun, repeating[axis]), ' ', noun, ' ', *lines[axis].begin());
  }
  for (const size_t axis : {0, 1}) {
    const auto ignores = [&](const Kernel& each) { return each.ignoresCoordinate[axis]; };
    if (!repeating[axis].empty() && ignores(kernel))
      text += concat(
          "; the ", axis == 0 ? "first" : "second", " coordinate of `ttl.node` is never used",
          std::ranges::all_of(machine.program.kernels, ignores) ? "" : " by this kernel");
  }
  return text;
}

void Overwrites::finish() {
  judge();
  for (const auto& [site, repeats] : equal) {
    const auto& [place, earlier, later, differs] = repeats.first;
    const Processor& writer = processorOf(machine, later);
    const Processor& other = processorOf(machine, earlier);
    const std::string what = describePlace(writer, place, later.begin);
    std::vector<Note> notes = writer.notesAt(
        later.site,
        concat("kernel '", writer.kernel->name, "' writes ", counted(repeats.bytes, "byte"),
               " that are already being written: ", describeWaste(repeats, *writer.kernel)));
    notes.push_back({{},
                     concat("for one, ", writer.core->describe(), " and ", other.describe(),
                            " write equal bytes to ", what)});
    machine.addFinding(
        Check::EqualWrites,
        {.location = notes.front().location,
         .message = notes.front().message,
         .notes = {notes.begin() + 1, notes.end()},
         .hint = "the result is right; give each node its own part, or use a smaller grid"});
  }
}

} // namespace tw::tensix
