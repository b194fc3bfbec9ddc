// RUN: ttlang-opt "%s" --ttl-insert-cb-sync | FileCheck "%s"

!slot = !ttl.slot<1x2xbf16>
!block = !ttl.block<1x2xbf16>
ttl.buffer @in : 2 of !slot
ttl.buffer @out : 2 of !slot
ttl.tensor @a at 0 : !block

// CHECK-LABEL: @a_push_follows_the_wait_for_its_copy
// CHECK:       ttl.await
// CHECK-NEXT:  ttl.push
func.func @a_push_follows_the_wait_for_its_copy(%i: i32) attributes {ttl.role = "reader"} {
  %0 = ttl.reserve @in : !slot
  %1 = ttl.copy %0 from @a[%i, %i] [1, 2] : !slot
  ttl.await %1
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
