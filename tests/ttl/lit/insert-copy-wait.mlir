// RUN: ttlang-opt "%s" --ttl-insert-copy-wait | FileCheck "%s"

!slot = !ttl.slot<1x2xbf16>
!block = !ttl.block<1x2xbf16>
ttl.buffer @in : 2 of !slot
ttl.buffer @out : 2 of !slot
ttl.tensor @a at 0 : !block

// CHECK-LABEL: @copies_overlap_and_are_awaited_before_the_push
// CHECK:       %[[A:.+]] = ttl.copy
// CHECK-NEXT:  %[[B:.+]] = ttl.copy
// CHECK-NEXT:  ttl.await %[[B]]
// CHECK-NEXT:  ttl.await %[[A]]
// CHECK-NEXT:  ttl.push
func.func @copies_overlap_and_are_awaited_before_the_push(%i: i32) attributes {ttl.role = "reader"} {
  %0 = ttl.reserve @in : !slot
  %1 = ttl.reserve @out : !slot
  %2 = ttl.copy %0 from @a[%i, %i] [1, 2] : !slot
  %3 = ttl.copy %1 from @a[%i, %i] [1, 2] : !slot
  ttl.push %0 : !slot
  return
}

// CHECK-LABEL: @a_receive_is_awaited_after_the_kernels_own_send
// CHECK:       %[[R:.+]] = ttl.receive
// CHECK-NEXT:  ttl.send
// CHECK-NEXT:  ttl.await %[[R]]
func.func @a_receive_is_awaited_after_the_kernels_own_send(%pipe: i32) attributes {ttl.role = "reader"} {
  %0 = ttl.reserve @in : !slot
  %1 = ttl.wait @out : !slot
  %2 = ttl.receive %0 from %pipe {candidates = array<i64: 0>} : !slot
  ttl.send %1 to %pipe {candidates = array<i64: 0>} : !slot
  return
}

// CHECK-LABEL: @a_receive_in_a_branch_is_awaited_before_its_push_and_at_the_end
// CHECK:       ttl.receive {{.*}}tag = 3{{.*}}
// CHECK-NEXT:  }
// CHECK-NEXT:  ttl.await_posted 3
// CHECK-NEXT:  ttl.push
// CHECK-NEXT:  ttl.await_posted 3
func.func @a_receive_in_a_branch_is_awaited_before_its_push_and_at_the_end(%pipe: i32, %if: i1) attributes {ttl.role = "reader"} {
  %0 = ttl.reserve @in : !slot
  scf.if %if {
    %1 = ttl.receive %0 from %pipe {candidates = array<i64: 0>, tag = 3} : !slot
  }
  ttl.push %0 : !slot
  return
}
