// RUN: ttlang-opt "%s" --ttl-assign-dst | FileCheck "%s"
// RUN: ttlang-opt "%s" --pass-pipeline='builtin.module(func.func(ttl-assign-dst{separate-output-region=true}))' | FileCheck "%s" --check-prefix=SEPARATE
// RUN: ttlang-opt "%s" --ttl-assign-dst=dst-capacity=2 | FileCheck "%s" --check-prefix=SPLIT

!slot = !ttl.slot<1x2xbf16>
!block = !ttl.block<1x2xbf16>
ttl.buffer @in : 2 of !slot
ttl.buffer @out : 2 of !slot

// CHECK-LABEL: @in_place_function_gets_a_copy_of_a_live_value
// CHECK:       footprint = 2
// CHECK:       %[[X:.+]] = ttl.tile_apply "exp"({{.*}}) {dst = 0
// CHECK-NEXT:  %[[C:.+]] = ttl.tile_copy %[[X]] {dst = 1
// CHECK-NEXT:  %[[S:.+]] = ttl.tile_apply "sigmoid"(%[[C]]) {dst = 1
// CHECK-NEXT:  ttl.tile_apply "mul"(%[[X]], %[[S]]) {dst = 0
// SEPARATE:    footprint = 3
// SEPARATE:    ttl.tile_apply "mul"({{.*}}) {dst = 2
func.func @in_place_function_gets_a_copy_of_a_live_value() {
  %in = ttl.wait @in : !slot
  %out = ttl.reserve @out : !slot
  ttl.compute [1, 2] {
    %0 = ttl.tile_load whole of %in : !slot
    %1 = ttl.tile_apply "exp"(%0)
    %2 = ttl.tile_apply "sigmoid"(%1)
    %3 = ttl.tile_apply "mul"(%1, %2)
    ttl.tile_store %3, %out : !slot
  }
  return
}

// CHECK-LABEL: @products_never_reuse_a_slot
// CHECK:       tile_fpu {{.*}}dst = 0
// CHECK:       tile_fpu {{.*}}dst = 1
// CHECK:       tile_fpu {{.*}}dst = 2
// SPLIT-LABEL: @products_never_reuse_a_slot
// SPLIT:       %[[SUM:.+]] = ttl.tile_apply "add"
// SPLIT-NEXT:  ttl.tile_spill %[[SUM]], 0
// SPLIT-NEXT:  }, {
// SPLIT-NEXT:  tile_fpu {{.*}}dst = 0
// SPLIT-NEXT:  ttl.tile_reload 0 {dst = 1
func.func @products_never_reuse_a_slot() {
  %in = ttl.wait @in : !slot
  %out = ttl.reserve @out : !slot
  ttl.compute [1, 2] {
    %0 = ttl.tile_fpu mul %in, whole of %in : !slot, !slot
    %1 = ttl.tile_fpu mul %in, row of %in : !slot, !slot
    %2 = ttl.tile_apply "add"(%0, %1)
    %3 = ttl.tile_fpu mul %in, column of %in : !slot, !slot
    %4 = ttl.tile_apply "add"(%2, %3)
    ttl.tile_store %4, %out : !slot
  }
  return
}
