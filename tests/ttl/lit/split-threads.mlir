// RUN: ttlang-opt "%s" --ttl-split-threads | FileCheck "%s"

!slot = !ttl.slot<1x2xbf16>
!block = !ttl.block<1x2xbf16>
ttl.buffer @in : 2 of !slot
ttl.buffer @out : 2 of !slot
ttl.tensor @a at 0 : !block

// CHECK-LABEL: func.func @compute
// CHECK-NEXT:  ttl.wait @in
// CHECK-NEXT:  ttl.reserve @out
// CHECK-NEXT:  ttl.load
// CHECK-NEXT:  ttl.store
// CHECK-NEXT:  return
// CHECK-LABEL: func.func @move{{.*}}"reader"
// CHECK-NEXT:  ttl.reserve @in
// CHECK-NEXT:  ttl.copy
// CHECK-NEXT:  return
// CHECK-LABEL: func.func @send{{.*}}"writer"
// CHECK-NEXT:  ttl.wait @out
// CHECK-NEXT:  ttl.send
// CHECK-NEXT:  return
func.func @each_block_goes_to_the_kernel_that_uses_it(%i: i32) attributes {ttl.role = "unified"} {
  %0 = ttl.reserve @in : !slot
  %1 = ttl.copy %0 from @a[%i, %i] [1, 2] : !slot
  %2 = ttl.wait @in : !slot
  %3 = ttl.reserve @out : !slot
  %4 = ttl.load %2 : !slot -> !block
  ttl.store %4, %3 : !block, !slot
  %5 = ttl.wait @out : !slot
  ttl.send %5 to %i {candidates = array<i64: 0>, ttl.role = "writer"} : !slot
  return
}
