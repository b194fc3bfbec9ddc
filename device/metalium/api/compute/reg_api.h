// The handshake by which math hands a section of DST to pack.
#pragma once

#include "tilewright/compute.h"

namespace ckernel {

ALWI void tile_regs_acquire() { MATH(tw::host::dstAcquire()); }
ALWI void tile_regs_commit() { MATH(tw::host::dstCommit()); }
ALWI void tile_regs_wait() { PACK(tw::host::dstWait()); }
ALWI void tile_regs_release() { PACK(tw::host::dstRelease()); }

ALWI void acquire_dst() {
  tile_regs_acquire();
  tile_regs_wait();
}

ALWI void release_dst() {
  MATH(tw::host::dstLeave());
  PACK(tw::host::dstLeave());
}

} // namespace ckernel
