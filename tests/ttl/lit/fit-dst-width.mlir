// RUN: ttlang-opt "%s" --ttl-fit-dst-width | FileCheck "%s"

!slot = !ttl.slot<1x2xbf16>
ttl.buffer @in : 2 of !slot
!short = !ttl.slot<1x2xuint16>
ttl.buffer @shorts : 2 of !short

// CHECK-LABEL: @uint16_is_widened_and_narrowed
// CHECK:       ttl.tile_load
// CHECK-NEXT:  "uint16_to_uint32"
// CHECK-NEXT:  "uint32_to_uint16"
// CHECK-NEXT:  ttl.tile_store
func.func @uint16_is_widened_and_narrowed() attributes {ttl.fp32_dest_acc_en = true} {
  %in = ttl.wait @shorts : !short
  %out = ttl.reserve @shorts : !short
  ttl.compute [1, 2] {
    %0 = ttl.tile_load whole of %in : !short
    ttl.tile_store %0, %out : !short
  }
  return
}

// CHECK-LABEL: @a_narrow_row_is_added_to_zeros
// CHECK-NEXT:  ttl.reserve @[[ZEROS:[a-z_]+]]
// CHECK:       ttl.tile_fill 0.0
// CHECK:       ttl.tile_load row {{.*}}ttl.zeros = @[[ZEROS]]
func.func @a_narrow_row_is_added_to_zeros() attributes {ttl.fp32_dest_acc_en = true} {
  %in = ttl.wait @in : !slot
  ttl.compute [1, 2] {
    %0 = ttl.tile_load row of %in : !slot
    ttl.tile_hold %0
  }
  return
}
