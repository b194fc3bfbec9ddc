#include "tensix/api/HostCalls.h"

namespace tw::tensix {

std::span<const HostCall> hostCalls() {
#define TW_ENTRY(result, name, ...) {"tw." #name, reinterpret_cast<void*>(&api::name)},
  static const HostCall calls[] = {TW_HOST_CALLS(TW_ENTRY) TW_LOWERING_CALLS(TW_ENTRY)};
#undef TW_ENTRY
  return calls;
}

} // namespace tw::tensix
