// RUN: ttlang-opt "%s" --ttl-materialize-loop-state | FileCheck "%s"

!slot = !ttl.slot<1x2xbf16>
!block = !ttl.block<1x2xbf16>
ttl.buffer @in : 2 of !slot
ttl.buffer @out : 2 of !slot

// CHECK-LABEL: @a_sum_is_accumulated_in_place
// CHECK:       %[[SUM:.+]] = ttl.reserve @carried_dfb
// CHECK:       scf.for {{[^=]*}} = {{[^=]*}} {
// CHECK-NEXT:  ttl.store %{{.*}}, %[[SUM]] {accumulate}
// CHECK-NEXT:  }
// CHECK-NEXT:  ttl.push %[[SUM]]
func.func @a_sum_is_accumulated_in_place(%from: i32, %to: i32) {
  %term = ttl.fill 2.0 : !block
  %sum = scf.for %i = %from to %to step %to iter_args(%old = %term) -> !block : i32 {
    %new = ttl.apply "add"(%term, %old) : (!block, !block) -> !block
    scf.yield %new : !block
  }
  %out = ttl.reserve @out : !slot
  ttl.store %sum, %out : !block, !slot
  return
}

// CHECK-LABEL: @any_other_value_goes_round_a_buffer
// CHECK:       scf.for
// CHECK-NEXT:  ttl.wait @carried2_dfb
// CHECK:       ttl.reserve @carried2_dfb
// CHECK:       }
// CHECK-NEXT:  ttl.wait @carried2_dfb
func.func @any_other_value_goes_round_a_buffer(%from: i32, %to: i32) {
  %term = ttl.fill 2.0 : !block
  %last = scf.for %i = %from to %to step %to iter_args(%old = %term) -> !block : i32 {
    %new = ttl.apply "add"(%old, %old) : (!block, !block) -> !block
    scf.yield %new : !block
  }
  %out = ttl.reserve @out : !slot
  ttl.store %last, %out : !block, !slot
  return
}
