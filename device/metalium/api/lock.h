// A scope in which a kernel claims some of L1, for the card's NoC debugger. The simulator checks
// every access without being told.
#pragma once

namespace tw {
struct [[maybe_unused]] ScopedLock {};
} // namespace tw
