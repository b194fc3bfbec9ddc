#include "trace/Report.h"

#include "support/Text.h"

#include <iomanip>

namespace tw::trace {

std::string Report::summary() const {
  return concat(name, ": ", cycles, " cycles (", std::fixed, std::setprecision(1), seconds() * 1e6,
                " us) on ", counted(nodes, "node"), " of a simulated ", chip);
}

} // namespace tw::trace
