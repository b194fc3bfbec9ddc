// RUN: ttlang-opt "%s" --ttl-place-signposts | FileCheck "%s"

!slot = !ttl.slot<1x2xbf16>
!block = !ttl.block<1x2xbf16>
ttl.buffer @in : 2 of !slot
ttl.buffer @out : 2 of !slot

#within = loc(fused<{signposts = array<i64: 1>}>["kernel.py":1:1])

// CHECK-LABEL: @a_signpost_round_part_of_a_program_becomes_marks
// CHECK-NOT:   ttl.signpost
// CHECK:       ttl.tile_apply "exp"{{.*}}ttl.signposts = [
// CHECK-NOT:   ttl.signposts
// CHECK:       return
func.func @a_signpost_round_part_of_a_program_becomes_marks() {
  %in = ttl.wait @in : !slot
  %out = ttl.reserve @out : !slot
  ttl.signpost "exp" {tag = 1}
  ttl.end_signpost
  ttl.compute [1, 2] {
    %0 = ttl.tile_load whole of %in : !slot
    %1 = ttl.tile_apply "exp"(%0) loc(#within)
    ttl.tile_store %1, %out : !slot
  }
  return
}
