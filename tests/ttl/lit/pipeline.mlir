// RUN: ttlang-opt "%s" --ttl-to-ttkernel-pipeline=lower-to-emitc=true --ttkernel-print-cpp -o "%t" | FileCheck "%s"

!slot = !ttl.slot<3x3xbf16>
!block = !ttl.block<3x3xbf16>
ttl.buffer @x_dfb : 2 of !slot
ttl.buffer @y_dfb : 2 of !slot

// CHECK:      void kernel_main() {
// CHECK:        for (int32_t first = 0; first < 8; first += 4) {
// CHECK-NEXT:     tile_regs_acquire();
// CHECK-NEXT:     mul_init(x_dfb, x_dfb);
// CHECK-NEXT:     for (int32_t i = 0; i < 4; ++i) {
// CHECK-NEXT:       mul_tiles(x_dfb, x_dfb, first + i, first + i, i);
// CHECK:            copy_tile(x_dfb, first + i, i + 4);
// CHECK:            binary_max_tile(i, i + 4, i);
// CHECK-NEXT:     }
// CHECK-NEXT:     tile_regs_commit();
// CHECK-NEXT:     tile_regs_wait();
// CHECK-NEXT:     for (int32_t i = 0; i < 4; ++i) {
// CHECK-NEXT:       pack_tile<true>(i, y_dfb, first + i);
// CHECK-NEXT:     }
// CHECK-NEXT:     tile_regs_release();
// CHECK-NEXT:   }
// CHECK:        pack_tile<true>(0, y_dfb, 8);
func.func @sections_have_two_phases_and_a_remainder() {
  %x = ttl.wait @x_dfb : !slot
  %y = ttl.reserve @y_dfb : !slot
  %0 = ttl.load %x : !slot -> !block
  %1 = ttl.apply "mul"(%0, %0) : (!block, !block) -> !block
  %2 = ttl.apply "max"(%1, %0) : (!block, !block) -> !block
  ttl.store %2, %y : !block, !slot
  return
}
