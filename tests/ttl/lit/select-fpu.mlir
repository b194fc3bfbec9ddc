// RUN: ttlang-opt "%s" --ttl-select-fpu | FileCheck "%s"
// RUN: ttlang-opt "%s" --ttl-select-fpu=enable-fpu-binary-ops=false | FileCheck "%s" --check-prefix=OFF

!slot = !ttl.slot<1x2xbf16>
ttl.buffer @in : 2 of !slot
!wide = !ttl.slot<1x2xf32>
// CHECK: ttl.buffer @exact {{.*}}direct
ttl.buffer @exact : 2 of !wide

// CHECK-LABEL: @the_broadcast_operand_comes_second
// CHECK:       ttl.compute
// CHECK-NEXT:  ttl.tile_fpu add %{{.*}}, column of
// CHECK-NEXT:  ttl.tile_hold
// OFF-LABEL:   @the_broadcast_operand_comes_second
// OFF-NOT:     ttl.tile_fpu
func.func @the_broadcast_operand_comes_second() {
  %in = ttl.wait @in : !slot
  ttl.compute [1, 2] {
    %0 = ttl.tile_load column of %in : !slot
    %1 = ttl.tile_load whole of %in : !slot
    %2 = ttl.tile_apply "add"(%0, %1)
    ttl.tile_hold %2
  }
  return
}

// CHECK-LABEL: @float32_is_kept_from_the_fpu
// CHECK:       ttl.tile_apply "add"
func.func @float32_is_kept_from_the_fpu() attributes {ttl.fp32_dest_acc_en = true} {
  %in = ttl.wait @exact : !wide
  ttl.compute [1, 2] {
    %0 = ttl.tile_load whole of %in : !wide
    %1 = ttl.tile_apply "add"(%0, %0)
    ttl.tile_hold %1
  }
  return
}

// CHECK-LABEL: @a_float32_sum_of_narrow_operands_is_kept_from_the_fpu
// CHECK:       ttl.tile_apply "add"
// CHECK:       ttl.tile_fpu mul
func.func @a_float32_sum_of_narrow_operands_is_kept_from_the_fpu() attributes {ttl.fp32_dest_acc_en = true} {
  %in = ttl.wait @in : !slot
  ttl.compute [1, 2] {
    %0 = ttl.tile_load whole of %in : !slot
    %1 = ttl.tile_apply "add"(%0, %0) {ttl.float32}
    %2 = ttl.tile_apply "mul"(%0, %0) {ttl.float32}
    %3 = ttl.tile_apply "max"(%1, %2)
    ttl.tile_hold %3
  }
  return
}
