#include "tensix/print/Printer.h"

#include "tensix/Machine.h"
#include "tensix/print/NodeChoice.h"

namespace tw::tensix {
namespace {

/// A kernel that prints in an endless loop must not use up the host's memory.
constexpr size_t kMostMebibytes = 256;
constexpr size_t kMostBytes = kMostMebibytes << 20;

/// Loops within a print do not yield, unless they seem endless.
constexpr Cycles kLongestPrint = Cycles{1} << 28;

/// By ProcessorKind.
constexpr const char* kProcessorNames[] = {"NC", "BR", "TR0", "TR1", "TR2"};

size_t indexOf(const Processor& processor, ProcessorKind kind) {
  return size_t{processor.core->node} * kProcessorsPerCore + static_cast<size_t>(kind);
}

size_t indexOf(const Processor& processor) { return indexOf(processor, processor.kind); }

/// `thread` is a number of COMPILE_FOR_TRISC; any other stands for the processor itself.
size_t indexOf(const Processor& processor, uint32_t thread) {
  constexpr ProcessorKind kThreads[] = {ProcessorKind::Unpack, ProcessorKind::Math,
                                        ProcessorKind::Pack};
  return indexOf(processor, thread < std::size(kThreads) ? kThreads[thread] : processor.kind);
}

} // namespace

Printer::Printer(Machine& machine)
    : machine(machine), nodes(chosenNodes(machine.options.printCores, machine.chip.workers)) {}

bool Printer::isWithin(const Processor& processor) const {
  return voices[indexOf(processor)].depth != 0;
}

bool Printer::begin(Processor& processor, uint32_t reader, uint32_t speaker) {
  if (voices.empty())
    voices.resize(machine.cores().size() * kProcessorsPerCore);
  const size_t own = indexOf(processor);
  Voice& voice = voices[own];
  if (voice.depth++ != 0)
    return voice.speaker && bytesKept < kMostBytes;

  ++underWay;
  voice.clock = processor.clock;
  voice.deadline = std::exchange(processor.deadline, processor.clock + kLongestPrint);
  const Coord node = processor.core->logical;
  if (!nodes || !nodes->contains(node.x, node.y) || bytesKept >= kMostBytes)
    return false;
  if (indexOf(processor, reader) == own) {
    voice.speaker = indexOf(processor, speaker);
  } else if (indexOf(processor, speaker) == own) {
    voice.pieces.push_back(
        {.time = voice.clock, .relayedFrom = indexOf(processor, reader) % kProcessorsPerCore});
    bytesKept += sizeof(Piece);
  }
  return voice.speaker.has_value();
}

void Printer::end(Processor& processor) {
  if (!holds(processor))
    processor.fault(Check::Print, "a print ends that has not begun");
  Voice& voice = voices[indexOf(processor)];
  if (--voice.depth != 0)
    return;
  --underWay;
  processor.clock = voice.clock;
  processor.deadline = voice.deadline;
  if (voice.speaker)
    keep(processor);
}

Printer::Statement& Printer::statementOf(const Processor& processor) {
  if (!holds(processor))
    processor.fault(Check::Print, "a DebugPrinter is used outside the DPRINT that made it");
  std::unique_ptr<Statement>& statement = voices[indexOf(processor)].statement;
  if (!statement) {
    statement = std::make_unique<Statement>();
    statement->text.imbue(std::locale::classic());
  }
  return *statement;
}

/// Files the text of the print that has just ended.
void Printer::keep(const Processor& processor) {
  Voice& voice = voices[indexOf(processor)];
  Piece piece = {.time = voice.clock};
  if (voice.statement)
    piece.text = std::move(voice.statement->text).str();
  bytesKept += sizeof(Piece) + piece.text.size();
  if (bytesKept >= kMostBytes)
    processor.report(
        Check::PrintLimit,
        concat("the launch has printed ", kMostMebibytes, " MiB, and later prints are dropped"),
        "print less, or name fewer nodes in TT_METAL_DPRINT_CORES");

  if (Voice& speaker = voices[*std::exchange(voice.speaker, std::nullopt)]; &speaker == &voice) {
    voice.pieces.push_back(std::move(piece));
  } else {
    speaker.relayed.resize(kProcessorsPerCore);
    speaker.relayed[static_cast<size_t>(processor.kind)].push_back(std::move(piece));
  }
}

void Printer::collect(size_t index, std::vector<Line>& lines) {
  Voice& voice = voices[index];
  voice.relayed.resize(kProcessorsPerCore);
  Line line = {.voice = index};
  const auto add = [&](const Piece& piece) {
    line.time = std::max(line.time, piece.time);
    for (const char next : piece.text) {
      if (next == '\n')
        lines.push_back({line.time, index, line.number++, std::exchange(line.text, {})});
      else
        line.text += next;
    }
  };
  for (const Piece& piece : voice.pieces) {
    add(piece);
    if (piece.relayedFrom && !voice.relayed[*piece.relayedFrom].empty()) {
      add(voice.relayed[*piece.relayedFrom].front());
      voice.relayed[*piece.relayedFrom].pop_front();
    }
  }
  // What a fault has kept from its place, and a last line that has no end.
  for (const std::deque<Piece>& pieces : voice.relayed)
    std::ranges::for_each(pieces, add);
  if (!line.text.empty())
    lines.push_back(std::move(line));
}

void Printer::flush() {
  if (!nodes || voices.empty() || !machine.options.print)
    return;
  for (const Core& core : machine.cores())
    for (const Processor& processor : core.processors)
      if (processor.kernel && voices[indexOf(processor)].speaker)
        keep(processor);

  std::vector<Line> lines;
  for (size_t index = 0; index < voices.size(); ++index)
    collect(index, lines);
  voices.clear();
  underWay = 0;
  std::ranges::sort(lines);

  std::ostringstream text;
  for (const Line& line : lines) {
    const Coord node = machine.cores()[line.voice / kProcessorsPerCore].logical;
    text << "0:(x=" << +node.x << ",y=" << +node.y
         << "):" << kProcessorNames[line.voice % kProcessorsPerCore] << ": " << line.text << '\n';
  }
  if (!lines.empty())
    machine.options.print(text.view());
}

} // namespace tw::tensix
