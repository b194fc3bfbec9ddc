// RUN: ttlang-opt "%s" --ttl-place-prints | FileCheck "%s"

!slot = !ttl.slot<1x2xbf16>
!block = !ttl.block<1x2xbf16>
ttl.buffer @in : 2 of !slot
ttl.buffer @out : 2 of !slot
ttl.tensor @a at 0 : !block

#printed = loc(fused<{prints = array<i64: 1>}>["kernel.py":1:1])

// CHECK-LABEL: @a_print_of_dst_moves_to_the_op_with_its_tag
// CHECK:       ttl.tile_fill {{.*}}ttl.dst_prints = {{..}}"x", false
// CHECK-NOT:   ttl.print_dst
func.func @a_print_of_dst_moves_to_the_op_with_its_tag() {
  %out = ttl.reserve @out : !slot
  ttl.compute [1, 2] {
    %0 = ttl.tile_fill 1.0 loc(#printed)
    ttl.tile_store %0, %out : !slot
  }
  ttl.print_dst "x" {tag = 1}
  return
}

// CHECK-LABEL: @a_released_block_is_not_shown
// CHECK:       ttl.print "<the block of '{}' has been released>
// CHECK-NOT:   ttl.print_block
func.func @a_released_block_is_not_shown() {
  %0 = ttl.wait @in : !slot
  ttl.pop %0 : !slot
  ttl.print_block %0 : !slot
  return
}

// CHECK-LABEL: @a_tensor_gets_a_window
// CHECK-NEXT:  ttl.print_tensor @a {{.*}}window = 0
func.func @a_tensor_gets_a_window() attributes {ttl.role = "reader"} {
  ttl.print_tensor @a {pages = 1}
  return
}
