// The pages of a tensor that nothing has written since it was allocated. This is all that is known
// of a tensor's validity from one launch to the next.
#pragma once

#include "support/Diagnostic.h"

#include <vector>

namespace tw::tensix {

class UnwrittenPages {
public:
  explicit UnwrittenPages(uint64_t pages) : flags(pages, true), total(pages) {}

  uint64_t count() const { return total; }
  bool contains(uint64_t page) const { return total != 0 && flags[page]; }

  void set(uint64_t page, bool unwritten) {
    total += int64_t{unwritten} - int64_t{flags[page]};
    flags[page] = unwritten;
  }
  void setAll(bool unwritten) {
    flags.assign(flags.size(), unwritten);
    total = unwritten ? flags.size() : 0;
    isLostToTrace = false;
  }
  void loseToTrace() {
    setAll(true);
    isLostToTrace = true;
  }

  SourceLocation allocatedAt; ///< Unknown for the result of an operation.
  bool isLostToTrace = false; ///< A replay has used its addresses since it was written.

private:
  std::vector<bool> flags;
  uint64_t total;
};

} // namespace tw::tensix
