// RUN: ttlang-opt "%s" --convert-ttl-to-compute | FileCheck "%s"

!slot = !ttl.slot<1x2xbf16>
!block = !ttl.block<1x2xbf16>
ttl.buffer @in : 2 of !slot
ttl.buffer @out : 2 of !slot
!tile = !ttl.block<1x1xbf16>
ttl.buffer @tiles : 2 of !ttl.slot<1x1xbf16>

// CHECK-LABEL: @an_expression_is_fused_at_its_store
// CHECK:       ttl.compute [1, 2]
// CHECK-NEXT:  %[[X:.+]] = ttl.tile_load
// CHECK-NEXT:  %[[E:.+]] = ttl.tile_apply "exp"(%[[X]])
// CHECK-NEXT:  ttl.tile_store %[[E]]
// CHECK-NEXT:  }
// CHECK-NEXT:  return
func.func @an_expression_is_fused_at_its_store() {
  %in = ttl.wait @in : !slot
  %out = ttl.reserve @out : !slot
  %0 = ttl.load %in : !slot -> !block
  %1 = ttl.apply "exp"(%0) : (!block) -> !block
  ttl.store %1, %out : !block, !slot
  return
}

// CHECK-LABEL: @a_product_is_added_in_place
// CHECK:       %[[C:.+]] = ttl.tile_load
// CHECK-NEXT:  %[[P:.+]] = ttl.tile_matmul {{.*}} onto %[[C]]
// CHECK-NEXT:  ttl.tile_store %[[P]]
func.func @a_product_is_added_in_place() {
  %in = ttl.wait @tiles : <1x1xbf16>
  %out = ttl.reserve @tiles : <1x1xbf16>
  %0 = ttl.load %in : <1x1xbf16> -> !tile
  %1 = ttl.matmul %0, %0 : (!tile, !tile) -> !tile
  %2 = ttl.apply "add"(%1, %0) : (!tile, !tile) -> !tile
  ttl.store %2, %out : !tile, <1x1xbf16>
  return
}
