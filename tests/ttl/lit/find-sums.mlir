// RUN: ttlang-opt "%s" --ttl-find-sums | FileCheck "%s"
// RUN: ttlang-opt "%s" --ttl-find-sums --ttl-set-compute-kernel-config \
// RUN:   --ttl-materialize-loop-state | FileCheck "%s" --check-prefix WIDE

!slot = !ttl.slot<1x2xbf16>
!block = !ttl.block<1x2xbf16>
ttl.buffer @out : 2 of !slot

// WIDE: ttl.buffer @stored_dfb {{.*}}1x2xf32
// WIDE: ttl.buffer @carried_dfb {{.*}}1x2xf32
// WIDE: ttl.buffer @carried2_dfb {{.*}}1x2xbf16

// CHECK-LABEL: @all_that_goes_round_with_an_addition
// CHECK:       "exp"
// CHECK-NOT:   ttl.sum
// CHECK-NEXT:  "mul"{{.*}}ttl.sum
// CHECK-NEXT:  "add"{{.*}}ttl.sum
func.func @all_that_goes_round_with_an_addition(%from: i32, %to: i32) attributes {ttl.role = "compute"} {
  %term = ttl.fill 2.0 : !block
  %sum = scf.for %i = %from to %to step %to iter_args(%old = %term) -> !block : i32 {
    %factor = ttl.apply "exp"(%term) : (!block) -> !block
    %scaled = ttl.apply "mul"(%old, %factor) : (!block, !block) -> !block
    %new = ttl.apply "add"(%scaled, %term) : (!block, !block) -> !block
    scf.yield %new : !block
  }
  %out = ttl.reserve @out : !slot
  ttl.store %sum, %out : !block, !slot
  return
}

// CHECK-LABEL: @a_maximum_is_no_sum
// CHECK-NOT:   ttl.sum
// CHECK:       return
func.func @a_maximum_is_no_sum(%from: i32, %to: i32) attributes {ttl.role = "compute"} {
  %term = ttl.fill 2.0 : !block
  %last = scf.for %i = %from to %to step %to iter_args(%old = %term) -> !block : i32 {
    %other = ttl.apply "add"(%term, %term) : (!block, !block) -> !block
    %new = ttl.apply "max"(%old, %other) : (!block, !block) -> !block
    scf.yield %new : !block
  }
  %out = ttl.reserve @out : !slot
  ttl.store %last, %out : !block, !slot
  return
}

// CHECK-LABEL: @a_reserved_block_that_a_loop_adds_to
// CHECK:       accumulate, ttl.sum
func.func @a_reserved_block_that_a_loop_adds_to(%from: i32, %to: i32) attributes {ttl.role = "compute"} {
  %term = ttl.fill 2.0 : !block
  %out = ttl.reserve @out : !slot
  ttl.store %term, %out : !block, !slot
  scf.for %i = %from to %to step %to : i32 {
    ttl.store %term, %out {accumulate} : !block, !slot
  }
  return
}
