// RUN: ttlang-opt "%s" --ttl-plan-pipes | FileCheck "%s"
// RUN: ttlang-opt "%s" --ttl-plan-pipes=pipe-global-semaphores-only=true | FileCheck "%s" --check-prefix=GLOBAL

!slot = !ttl.slot<1x2xbf16>
!block = !ttl.block<1x2xbf16>
ttl.buffer @in : 2 of !slot
ttl.buffer @out : 2 of !slot

// Mailboxes of one source follow one another, four words for each destination.
// CHECK: ttl.pipe 0 {{.*}}buffers = ["in"], mailbox = 8 : i64, semaphores = array<i64: 0>
// CHECK: ttl.pipe 1 {{.*}}buffers = ["out"], mailbox = 20 : i64, semaphores = array<i64: 1, 0>
ttl.pipe 0 from [0, 0] to [1, 0] through [3, 0]
ttl.pipe 1 from [0, 0] to [1, 0] through [1, 0]

// CHECK-LABEL: @only_outstanding_receives_need_different_semaphores
// CHECK:       ttl.receive {{.*}}semaphore = 0
// CHECK-NEXT:  ttl.receive {{.*}}semaphore = 1
// CHECK:       ttl.receive {{.*}}semaphore = 0
// GLOBAL:      ttl.receive {{.*}}semaphore = 16
func.func @only_outstanding_receives_need_different_semaphores(%pipe: i32) attributes {ttl.role = "reader"} {
  %in = ttl.reserve @in : !slot
  %out = ttl.reserve @out : !slot
  %0 = ttl.receive %in from %pipe {candidates = array<i64: 0>} : !slot
  %1 = ttl.receive %out from %pipe {candidates = array<i64: 1>} : !slot
  ttl.await %0
  ttl.await %1
  %2 = ttl.receive %out from %pipe {candidates = array<i64: 1>} : !slot
  ttl.await %2
  return
}

func.func @send(%pipe: i32) attributes {ttl.role = "writer"} {
  %0 = ttl.wait @in : !slot
  ttl.send %0 to %pipe {candidates = array<i64: 0, 1>} : !slot
  return
}
