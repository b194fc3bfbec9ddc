// RUN: ttlang-opt "%s" --convert-ttl-to-ttkernel | FileCheck "%s"

!slot = !ttl.slot<1x2xbf16>
!block = !ttl.block<1x2xbf16>
ttl.buffer @in : 2 of !slot
ttl.buffer @out : 2 of !slot
ttl.tensor @a at 0 : !block

// CHECK-LABEL: @a_copy_is_a_loop_over_pages
// CHECK:       ttkernel.cb_reserve_back
// CHECK:       ttl.assert {{.*}}the slice of 'a' is out of range
// CHECK:       scf.for
// CHECK:       ttkernel.noc_async_read_page
// CHECK:       ttkernel.noc_async_read_barrier
// CHECK:       ttkernel.cb_push_back
func.func @a_copy_is_a_loop_over_pages(%i: i32) attributes {ttl.role = "reader"} {
  %0 = ttl.reserve @in : !slot
  %1 = ttl.copy %0 from @a[%i, %i] [1, 2] : !slot
  ttl.await %1
  ttl.push %0 : !slot
  return
}

// CHECK-LABEL: @a_kernel_that_signals_waits_at_its_end
// CHECK:       ttkernel.helper "pipe_post"
// CHECK:       ttkernel.helper "pipe_wait"
// CHECK:       ttkernel.helper "finish_signals"
// CHECK-NEXT:  return
func.func @a_kernel_that_signals_waits_at_its_end(%pipe: i32) attributes {ttl.role = "reader"} {
  %0 = ttl.reserve @in : !slot
  %1 = ttl.receive %0 from %pipe {candidates = array<i64: 0>, semaphore = 0} : !slot
  ttl.await %1
  return
}

// CHECK-LABEL: @a_section_computes_and_then_packs
// CHECK:       ttkernel.tile_regs_acquire
// CHECK:       ttkernel.fill_tile
// CHECK:       ttkernel.tile_regs_commit
// CHECK:       ttkernel.pack_tile
// CHECK:       ttkernel.tile_regs_release
func.func @a_section_computes_and_then_packs() {
  %out = ttl.reserve @out : !slot
  ttl.compute [1, 2] attributes {footprint = 1} {
    %0 = ttl.tile_fill 1.0 {dst = 0}
    ttl.tile_store %0, %out : !slot
  }
  return
}
