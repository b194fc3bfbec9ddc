// The kernel first invalidates the cache. Gaudi flushes after that, and sets a bit of MMIO 0x99C
// while a kernel with ASO runs. Goya flushes before each ASO.
// RUN: %print-step -march=gaudi | FileCheck %s
// RUN: %print-step -march=goya | FileCheck %s --check-prefix=GOYA

void main() { aso(SW_INC); }

// CHECK-LABEL: IR Dump Before workarounds (attempt 1)
// CHECK-NEXT: b0:
// CHECK-NEXT: aso
// CHECK-NEXT: halt

// CHECK-LABEL: IR Dump After workarounds (attempt 1)
// CHECK-NEXT: b0:
// CHECK-NEXT: cache_invalidate
// CHECK-NEXT: cache_flush
// CHECK-NEXT: ld_l mmio [[OLD:%s[0-9]+]], 0x99c volatile
// CHECK-NEXT: or.i32 [[NEW:%s[0-9]+]], [[OLD]], 0x1
// CHECK-NEXT: st_l mmio 0x99c, [[NEW]] volatile
// CHECK-NEXT: aso
// CHECK-NEXT: st_l mmio 0x99c, [[OLD]] volatile
// CHECK-NEXT: halt

// GOYA-LABEL: IR Dump After workarounds
// GOYA-NEXT:  b0:
// GOYA-NEXT:  cache_invalidate
// GOYA-NEXT:  cache_flush
// GOYA-NEXT:  aso
// GOYA-NEXT:  halt
