// RUN: ttlang-opt "%s" --ttl-subblock-compute-for-dst | FileCheck "%s"

!slot = !ttl.slot<4x4xbf16>
ttl.buffer @in : 2 of !slot

// CHECK-LABEL: @elementwise_tiles_are_one_row
// CHECK:       subblock = array<i64: 1, 4>
func.func @elementwise_tiles_are_one_row() {
  %out = ttl.reserve @in : !slot
  ttl.compute [4, 4] attributes {footprint = 2} {
    %0 = ttl.tile_fill 1.0
    ttl.tile_store %0, %out : !slot
  }
  return
}

// CHECK-LABEL: @a_matmul_takes_the_squarest_rectangle
// CHECK:       subblock = array<i64: 2, 2>
func.func @a_matmul_takes_the_squarest_rectangle() attributes {ttl.fp32_dest_acc_en = true} {
  %in = ttl.wait @in : !slot
  %out = ttl.reserve @in : !slot
  ttl.compute [4, 4] attributes {footprint = 1} {
    %0 = ttl.tile_matmul %in, %in : !slot, !slot
    ttl.tile_store %0, %out : !slot
  }
  return
}
