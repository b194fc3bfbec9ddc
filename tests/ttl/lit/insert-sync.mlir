// RUN: ttlang-opt "%s" --ttl-insert-copy-wait --ttl-insert-cb-sync | FileCheck "%s"

!slot = !ttl.slot<1x2xbf16>
!block = !ttl.block<1x2xbf16>
ttl.buffer @in : 2 of !slot
ttl.buffer @out : 2 of !slot
ttl.tensor @a at 0 : !block

// CHECK-LABEL: @copies_overlap_and_are_awaited_before_the_push
// CHECK:       ttl.copy
// CHECK-NEXT:  ttl.copy
// CHECK-NEXT:  ttl.await
// CHECK-NEXT:  ttl.push
// CHECK-NEXT:  ttl.await
// CHECK-NEXT:  ttl.push
func.func @copies_overlap_and_are_awaited_before_the_push() attributes {ttl.role = "reader"} {
  %zero = arith.constant 0 : i32
  %0 = ttl.reserve @in : !slot
  %1 = ttl.reserve @out : !slot
  %2 = ttl.copy %0 from @a[%zero, %zero] [1, 2] : !slot
  %3 = ttl.copy %1 from @a[%zero, %zero] [1, 2] : !slot
  return
}

// CHECK-LABEL: @a_pop_precedes_the_next_wait
// CHECK:       ttl.apply "exp"
// CHECK-NEXT:  ttl.pop
// CHECK-NEXT:  ttl.wait
func.func @a_pop_precedes_the_next_wait() {
  %out = ttl.reserve @out : !slot
  %0 = ttl.wait @in : !slot
  %1 = ttl.load %0 : !slot -> !block
  %2 = ttl.apply "exp"(%1) : (!block) -> !block
  %3 = ttl.wait @in : !slot
  ttl.store %2, %out : !block, !slot
  return
}
