// Collects what the kernels of a launch print.
//
// Each processor's text is kept with the cycle of each print, and the lines of all are merged by
// time when the launch ends, also after a fault.
#pragma once

#include "tensix/run/Machine.h"

#include <deque>

namespace tw::tensix {

class Printer {
public:
  /// Throws `Error` if `LaunchOptions::printCores` is malformed.
  explicit Printer(Machine& machine);

  void on(const Processor& self, const event::BeginsPrint& event);
  void on(const Processor& self, const event::Printed& event);
  void on(const event::LaunchEnded&);

private:
  /// What one print wrote, or the place for what `relayedFrom` writes.
  struct Piece {
    Cycles time = 0;
    std::string text;
    std::optional<size_t> relayedFrom;
  };

  /// One processor's output.
  struct Stream {
    size_t speaker = 0; ///< The processor among whose text that of the present print appears.
    std::vector<Piece> pieces;
    std::vector<std::deque<Piece>> relayed; ///< To this processor, by the kind of the reader.
  };

  struct Line {
    Cycles time = 0;
    size_t stream = 0;
    size_t number = 0; ///< Among those of its stream.
    std::string text;

    auto operator<=>(const Line&) const = default;
  };

  void collect(size_t index, std::vector<Line>& lines);

  Machine& machine;
  std::optional<NodeSet> nodes;
  std::vector<Stream> streams; ///< By processor; empty until the first print.
  size_t bytesKept = 0;
};

} // namespace tw::tensix
