// RUN: ttlang-opt "%s" --ttl-coalesce-dfb-acquires | FileCheck "%s"

!slot = !ttl.slot<1x2xbf16>
!block = !ttl.block<1x2xbf16>
ttl.buffer @in : 2 of !slot
ttl.buffer @out : 2 of !slot

// CHECK-LABEL: @a_mover_finds_its_second_block_behind_the_first
// CHECK-NEXT:  %[[A:.+]] = ttl.reserve @in
// CHECK-NEXT:  %[[B:.+]] = ttl.reserve @in {behind = 1
// CHECK-NEXT:  ttl.push %[[A]]
// CHECK-NEXT:  ttl.push %[[B]]
func.func @a_mover_finds_its_second_block_behind_the_first() attributes {ttl.role = "reader"} {
  %0 = ttl.reserve @in : !slot
  %1 = ttl.reserve @in : !slot
  ttl.push %1 : !slot
  ttl.push %0 : !slot
  return
}

// CHECK-LABEL: @a_compute_kernel_pops_before_it_waits_again
// CHECK-NEXT:  %[[A:.+]] = ttl.wait @in
// CHECK-NEXT:  ttl.load %[[A]]
// CHECK-NEXT:  ttl.pop %[[A]]
// CHECK-NEXT:  ttl.wait @in
func.func @a_compute_kernel_pops_before_it_waits_again() {
  %0 = ttl.wait @in : !slot
  %1 = ttl.wait @in : !slot
  %2 = ttl.load %0 : !slot -> !block
  ttl.pop %0 : !slot
  ttl.pop %1 : !slot
  return
}
