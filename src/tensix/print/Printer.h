// What the kernels of a launch print.
//
// A print only looks. It neither waits nor lets another processor run, and at its end the clock is
// put back, so a launch takes the same course whichever nodes print. Each processor's text is kept
// with the cycle of each print, and the lines of all are merged by time when the launch ends.
#pragma once

#include "tensix/Chip.h"
#include "tensix/print/Format.h"

#include <deque>
#include <memory>
#include <optional>
#include <sstream>

namespace tw::tensix {

class Machine;
struct Processor;

class Printer {
public:
  /// The state of a print that is under way, and the manipulators that outlast it.
  struct Statement {
    std::vector<printing::Argument> arguments;
    std::ostringstream text;
  };

  /// Throws `Error` if `LaunchOptions::printCores` is malformed.
  explicit Printer(Machine& machine);

  /// Returns whether the processor is to print; `end` follows in either case. Prints may nest.
  /// Unless both are `abi::kThisProcessor`, all compute processors make the call: `reader` prints,
  /// and the text appears at this point among that of `speaker`.
  bool begin(Processor& processor, uint32_t reader, uint32_t speaker);
  void end(Processor& processor);
  /// Faults outside a print.
  Statement& statementOf(const Processor& processor);

  /// Whether the processor is within a print.
  bool holds(const Processor& processor) const { return underWay != 0 && isWithin(processor); }

  /// At the end of the launch, also after a fault.
  void flush();

private:
  /// What one print wrote, or the place for what `relayedFrom` writes.
  struct Piece {
    Cycles time = 0;
    std::string text;
    std::optional<size_t> relayedFrom;
  };

  struct Voice {
    uint32_t depth = 0;
    Cycles clock = 0;
    Cycles deadline = 0;
    std::optional<size_t> speaker; ///< Of the print that is under way, if it prints.
    std::unique_ptr<Statement> statement;
    std::vector<Piece> pieces;
    std::vector<std::deque<Piece>> relayed; ///< To this processor, by the kind of the reader.
  };

  struct Line {
    Cycles time = 0;
    size_t voice = 0;
    size_t number = 0; ///< Among those of its voice.
    std::string text;

    auto operator<=>(const Line&) const = default;
  };

  bool isWithin(const Processor& processor) const;
  void keep(const Processor& processor);
  void collect(size_t index, std::vector<Line>& lines);

  Machine& machine;
  std::optional<NodeSet> nodes;
  std::vector<Voice> voices; ///< By node and kind of processor; empty until the first print.
  uint32_t underWay = 0;
  size_t bytesKept = 0;
};

} // namespace tw::tensix
