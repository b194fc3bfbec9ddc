// The runtime arguments of a program on lines.
#pragma once

#include "protocol.h"

namespace lines {

inline constexpr uint32_t kPlanWords = sizeof(Plan) / sizeof(uint32_t);

/// A record is used where it lies, so that a kernel loads only the words that it needs.
template <typename Record>
const Record& commonRecord(uint32_t index) {
  return *reinterpret_cast<const Record*>(get_common_arg_addr(index));
}

inline const Member& ownMember() { return *reinterpret_cast<const Member*>(get_arg_addr(0)); }

} // namespace lines
