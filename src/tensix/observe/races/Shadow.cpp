#include "tensix/observe/races/Shadow.h"

#include <boost/container/flat_map.hpp>

namespace tw::tensix {

/// Keeps the newest few accesses of each processor. Forgetting one can hide a race on its bytes
/// alone, and can never invent one.
void Shadow::thinOut(List& list) {
  constexpr uint32_t kPiecesKept = 16;
  struct Seen {
    Access newest;
    uint32_t pieces = 0;
  };
  boost::container::flat_map<std::pair<uint16_t, uint8_t>, Seen> processors;
  eraseIf(list, [&](const Access& access) {
    Seen& seen = processors[{access.node, access.lane}];
    if (seen.pieces == 0)
      seen.newest = access;
    else if (seen.pieces == kPiecesKept || (access.ended != kNever && seen.newest.covers(access)))
      return true;
    ++seen.pieces;
    return false;
  });
  list.limit = 2 * list.size;
}

} // namespace tw::tensix
