// RUN: ttlang-opt "%s" --ttl-insert-intermediate-dfbs | FileCheck "%s"

!slot = !ttl.slot<1x2xbf16>
!block = !ttl.block<1x2xbf16>
ttl.buffer @in : 2 of !slot
ttl.buffer @out : 2 of !slot

// CHECK-LABEL: @a_value_is_saved_before_its_source_is_popped
// CHECK:       %[[E:.+]] = ttl.apply "exp"
// CHECK-NEXT:  %[[S:.+]] = ttl.reserve @staged_dfb
// CHECK-NEXT:  ttl.store %[[E]], %[[S]]
// CHECK:       ttl.pop
func.func @a_value_is_saved_before_its_source_is_popped() {
  %in = ttl.wait @in : !slot
  %0 = ttl.load %in : !slot -> !block
  %1 = ttl.apply "exp"(%0) : (!block) -> !block
  ttl.pop %in : !slot
  %out = ttl.reserve @out : !slot
  ttl.store %1, %out : !block, !slot
  return
}

// CHECK-LABEL: @a_value_shared_within_one_store_stays_in_dst
// CHECK-NOT:   staged
func.func @a_value_shared_within_one_store_stays_in_dst() {
  %in = ttl.wait @in : !slot
  %out = ttl.reserve @out : !slot
  %0 = ttl.load %in : !slot -> !block
  %1 = ttl.apply "exp"(%0) : (!block) -> !block
  %2 = ttl.apply "recip"(%1) : (!block) -> !block
  %3 = ttl.apply "add"(%1, %2) : (!block, !block) -> !block
  ttl.store %3, %out : !block, !slot
  return
}
