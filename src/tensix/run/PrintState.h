// A processor's DPRINT that is under way, and the manipulators that outlast it.
//
// A print only looks. It neither waits nor lets another processor run, and at its end the clock is
// put back, so a launch takes the same course whichever nodes print.
#pragma once

#include "tensix/chip/Chip.h"
#include "tensix/run/PrintFormat.h"

#include <sstream>

namespace tw::tensix {

struct PrintState {
  PrintState() { text.imbue(std::locale::classic()); }

  Cycles clock = 0; ///< When the print began, as is the next.
  Cycles deadline = 0;
  bool wanted = false;
  std::vector<printing::Argument> arguments;
  std::ostringstream text;
};

} // namespace tw::tensix
