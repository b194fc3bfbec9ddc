// RUN: ttlang-opt "%s" --ttkernel-insert-inits | FileCheck "%s"

ttl.buffer @narrow : 2 of !ttl.slot<1x1xbf16>
ttl.buffer @wide : 2 of !ttl.slot<1x1xf32>

// CHECK-LABEL: @what_a_loop_agrees_on_is_set_before_it
// CHECK:       "compute_kernel_hw_startup"
// CHECK-NEXT:  "copy_init"
// CHECK-NEXT:  ttkernel.copy_tile
// CHECK-NEXT:  "reconfig_data_format_srca"
// CHECK-NEXT:  scf.for
// CHECK-NEXT:  "copy_init"
// CHECK-NEXT:  ttkernel.copy_tile
// CHECK-NEXT:  "exp_tile_init"
// CHECK-NEXT:  ttkernel.sfpu
// CHECK-NEXT:  ttkernel.sfpu
func.func @what_a_loop_agrees_on_is_set_before_it(%n: i32) {
  %narrow = ttkernel.buffer @narrow
  %wide = ttkernel.buffer @wide
  ttkernel.copy_tile(%narrow, %n, %n)
  scf.for %i = %n to %n step %n : i32 {
    ttkernel.copy_tile(%wide, %i, %i)
    ttkernel.sfpu "exp"(%i)
    ttkernel.sfpu "exp"(%i)
  }
  return
}
