// RUN: ttlang-opt "%s" --ttl-keep-sums-in-dst | FileCheck "%s"

ttl.buffer @small : 2 of !ttl.slot<2x2xbf16>
ttl.buffer @large : 2 of !ttl.slot<3x3xbf16>

// CHECK-LABEL: @a_sum_that_fits_is_packed_once
// CHECK:       ttl.tile_fill
// CHECK-NEXT:  ttl.tile_hold
// CHECK:       scf.for
// CHECK:       %[[HELD:.+]] = ttl.tile_held
// CHECK-NEXT:  ttl.tile_matmul {{.*}} onto %[[HELD]]
// CHECK-NEXT:  ttl.tile_hold
// CHECK:       %[[SUM:.+]] = ttl.tile_held
// CHECK-NEXT:  ttl.tile_store %[[SUM]]
func.func @a_sum_that_fits_is_packed_once(%n: i32) {
  %in = ttl.wait @small : <2x2xbf16>
  %sum = ttl.reserve @small : <2x2xbf16>
  ttl.compute [2, 2] {
    %0 = ttl.tile_fill 0.0
    ttl.tile_store %0, %sum : <2x2xbf16>
  }
  scf.for %i = %n to %n step %n : i32 {
    ttl.compute [2, 2] {
      %0 = ttl.tile_matmul %in, %in : <2x2xbf16>, <2x2xbf16>
      ttl.tile_store %0, %sum {accumulate} : <2x2xbf16>
    }
  }
  ttl.push %sum : <2x2xbf16>
  return
}

// CHECK-LABEL: @a_sum_larger_than_a_section_stays_in_l1
// CHECK-NOT:   ttl.tile_hold
// CHECK:       ttl.tile_store {{.*}}accumulate
func.func @a_sum_larger_than_a_section_stays_in_l1(%n: i32) {
  %in = ttl.wait @large : <3x3xbf16>
  %sum = ttl.reserve @large : <3x3xbf16>
  ttl.compute [3, 3] {
    %0 = ttl.tile_fill 0.0
    ttl.tile_store %0, %sum : <3x3xbf16>
  }
  scf.for %i = %n to %n step %n : i32 {
    ttl.compute [3, 3] {
      %0 = ttl.tile_matmul %in, %in : <3x3xbf16>, <3x3xbf16>
      ttl.tile_store %0, %sum {accumulate} : <3x3xbf16>
    }
  }
  ttl.push %sum : <3x3xbf16>
  return
}
