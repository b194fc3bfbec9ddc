#include "tensix/observe/print/Printer.h"

#include "tensix/observe/print/NodeChoice.h"

namespace tw::tensix {
namespace {

/// A kernel that prints in an endless loop must not use up the host's memory.
constexpr size_t kMostMebibytes = 256;
constexpr size_t kMostBytes = kMostMebibytes << 20;

/// By ProcessorKind.
constexpr const char* kProcessorNames[] = {"NC", "BR", "TR0", "TR1", "TR2"};

/// `thread` is a number of COMPILE_FOR_TRISC; any other stands for the processor itself.
size_t numberOf(const Processor& self, uint32_t thread) {
  constexpr ProcessorKind kThreads[] = {ProcessorKind::Unpack, ProcessorKind::Math,
                                        ProcessorKind::Pack};
  return thread < std::size(kThreads) ? self.core->processor(kThreads[thread]).number : self.number;
}

} // namespace

Printer::Printer(Machine& machine)
    : machine(machine), nodes(chosenNodes(machine.options.printCores, machine.chip.workers)) {}

void Printer::on(const Processor& self, const event::BeginsPrint& event) {
  const Coord node = self.core->logical;
  if (!nodes || !nodes->contains(node.x, node.y) || bytesKept >= kMostBytes)
    return;
  streams.resize(machine.processorCount());
  const size_t reader = numberOf(self, event.reader);
  const size_t speaker = numberOf(self, event.speaker);
  if (reader == self.number) {
    streams[reader].speaker = speaker;
    event.wanted = true;
  } else if (speaker == self.number) {
    streams[speaker].pieces.push_back(
        {.time = self.clock, .relayedFrom = reader % kProcessorsPerCore});
    bytesKept += sizeof(Piece);
  }
}

void Printer::on(const Processor& self, const event::Printed& event) {
  Piece piece = {.time = self.print->clock, .text = std::string(event.text)};
  bytesKept += sizeof(Piece) + piece.text.size();
  if (bytesKept >= kMostBytes)
    self.report(
        Check::PrintLimit,
        concat("the launch has printed ", kMostMebibytes, " MiB, and later prints are dropped"),
        "print less, or name fewer nodes in TT_METAL_DPRINT_CORES");
  Stream& speaker = streams[streams[self.number].speaker];
  if (&speaker == &streams[self.number]) {
    speaker.pieces.push_back(std::move(piece));
  } else {
    speaker.relayed.resize(kProcessorsPerCore);
    speaker.relayed[self.lane()].push_back(std::move(piece));
  }
}

void Printer::collect(size_t index, std::vector<Line>& lines) {
  Stream& stream = streams[index];
  stream.relayed.resize(kProcessorsPerCore);
  Line line = {.stream = index};
  const auto add = [&](const Piece& piece) {
    line.time = std::max(line.time, piece.time);
    for (const char next : piece.text) {
      if (next == '\n')
        lines.push_back({line.time, index, line.number++, std::exchange(line.text, {})});
      else
        line.text += next;
    }
  };
  for (const Piece& piece : stream.pieces) {
    add(piece);
    if (piece.relayedFrom && !stream.relayed[*piece.relayedFrom].empty()) {
      add(stream.relayed[*piece.relayedFrom].front());
      stream.relayed[*piece.relayedFrom].pop_front();
    }
  }
  // What a fault has kept from its place, and a last line that has no end.
  for (const std::deque<Piece>& pieces : stream.relayed)
    std::ranges::for_each(pieces, add);
  if (!line.text.empty())
    lines.push_back(std::move(line));
}

void Printer::on(const event::LaunchEnded&) {
  if (!nodes || streams.empty() || !machine.options.print)
    return;
  for (const Core& core : machine.cores())
    for (const Processor& processor : core.processors)
      if (processor.print && processor.print->wanted) // A fault has cut it short.
        on(processor, event::Printed{processor.print->text.view()});

  std::vector<Line> lines;
  for (size_t index = 0; index < streams.size(); ++index)
    collect(index, lines);

  std::ranges::sort(lines);

  std::ostringstream text;
  for (const Line& line : lines) {
    const Coord node = machine.cores()[line.stream / kProcessorsPerCore].logical;
    text << machine.chipNumber.value_or(0) << ":(x=" << +node.x << ",y=" << +node.y
         << "):" << kProcessorNames[line.stream % kProcessorsPerCore] << ": " << line.text << '\n';
  }
  if (!lines.empty())
    machine.options.print(text.view());
}

} // namespace tw::tensix
