// RUN: ttlang-opt "%s" --ttl-widen-integers | FileCheck "%s"

!slot = !ttl.slot<1x1xuint16>
!block = !ttl.block<1x1xuint16>
ttl.buffer @shorts : 2 of !slot

// CHECK-LABEL: @a_sum_wraps_only_for_a_comparison
// CHECK:       %[[SUM:.+]] = ttl.apply "add_int"
// CHECK-NEXT:  %[[MASK:.+]] = arith.constant 65535
// CHECK-NEXT:  %[[WRAPPED:.+]] = ttl.apply "bitwise_and_scalar"(%[[SUM]], %[[MASK]])
// CHECK-NEXT:  %[[LESS:.+]] = ttl.apply "lt_int"(%[[WRAPPED]],
// CHECK-NEXT:  ttl.apply "mul_int"(%[[SUM]], %[[LESS]])
// CHECK-NEXT:  ttl.store
func.func @a_sum_wraps_only_for_a_comparison() attributes {ttl.fp32_dest_acc_en = true} {
  %in = ttl.wait @shorts : !slot
  %out = ttl.reserve @shorts : !slot
  %x = ttl.load %in : !slot -> !block
  %sum = ttl.apply "add_int"(%x, %x) : (!block, !block) -> !block
  %less = ttl.apply "lt_int"(%sum, %x) : (!block, !block) -> !block
  %product = ttl.apply "mul_int"(%sum, %less) : (!block, !block) -> !block
  ttl.store %product, %out : !block, !slot
  return
}

// CHECK-LABEL: @a_row_is_broadcast_as_words
// CHECK:       ttl.broadcast row {{.*}} -> {{.*}}1x1xuint32
func.func @a_row_is_broadcast_as_words() attributes {ttl.fp32_dest_acc_en = true} {
  %in = ttl.wait @shorts : !slot
  %out = ttl.reserve @shorts : !slot
  %x = ttl.load %in : !slot -> !block
  %rows = ttl.broadcast row of %x : !block -> !block
  ttl.store %rows, %out : !block, !slot
  return
}
