// Tells AddressSanitizer which stack the thread is on. It must know that to unwind an exception.
// In any other build this is empty.
#pragma once

#include <cstddef>

#if __has_feature(address_sanitizer)
#include <sanitizer/common_interface_defs.h>
#endif

namespace tw::tensix {

struct StackNote {
  const void* bottom = nullptr;
  size_t size = 0;

  /// Call just before switching to this stack from `left`, which need not be known until then.
  void enterFrom(StackNote& left) const {
#if __has_feature(address_sanitizer)
    void* locals = nullptr;
    __sanitizer_start_switch_fiber(&locals, bottom, size);
    __sanitizer_finish_switch_fiber(locals, &left.bottom, &left.size);
#endif
  }
};

} // namespace tw::tensix
