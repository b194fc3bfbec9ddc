// RUN: ttlang-opt "%s" --ttl-verify-blocks | FileCheck "%s"

!slot = !ttl.slot<1x2xbf16>
!block = !ttl.block<1x2xbf16>
ttl.buffer @in : 2 of !slot
ttl.buffer @out : 2 of !slot
ttl.tensor @a at 0 : !block

// CHECK-LABEL: @a_release_on_some_paths_is_checked_at_run_time
// CHECK:       %[[FLAG:.+]] = ttl.flag
// CHECK:       ttl.push
// CHECK-NEXT:  ttl.set_flag %[[FLAG]]
// CHECK:       ttl.read_flag %[[FLAG]]
// CHECK-NEXT:  ttl.assert {{.*}}is released again
// CHECK-NEXT:  ttl.push
func.func @a_release_on_some_paths_is_checked_at_run_time(%a: i1, %b: i1) attributes {ttl.role = "reader"} {
  %0 = ttl.reserve @in : !slot
  scf.if %a {
    ttl.push %0 : !slot
  }
  scf.if %b {
    ttl.push %0 : !slot
  }
  return
}

// CHECK-LABEL: @a_copy_in_flight_on_some_paths_is_awaited
// CHECK:       ttl.await_all
// CHECK-NEXT:  ttl.push
func.func @a_copy_in_flight_on_some_paths_is_awaited(%c: i1, %i: i32) attributes {ttl.role = "reader"} {
  %0 = ttl.reserve @in : !slot
  scf.if %c {
    %1 = ttl.copy %0 from @a[%i, %i] [1, 2] : !slot
  }
  ttl.push %0 : !slot
  return
}
