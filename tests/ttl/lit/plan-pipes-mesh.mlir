// RUN: ttlang-opt "%s" --ttl-plan-pipes | FileCheck "%s"

!slot = !ttl.slot<1x2xbf16>

// Two receives of one pipe are outstanding at once. The third is on another pipe.
// CHECK: module attributes {ttl.pipe_graph = {{.*}}mesh_depth = 2
ttl.tensor @y at 0 : !ttl.block<4x4xbf16>
ttl.buffer @blocks : 2 of !slot

// CHECK:      ttl.mesh_net 0 {{.*}}buffers = ["y", "blocks"]
// CHECK-SAME: receivers = array<i64: 0>, semaphores = array<i64: 16, 17, 18>, senders = array<i64: 1>
ttl.mesh_net 0 [1, 0, 0, 0, 0, 0, 2, 0, 0, 0, 0, 0] {first_send = 0, first_receive = 1}

// CHECK-LABEL: @a_tagged_receive_keeps_its_semaphore
// CHECK:       ttl.receive_slice {{.*}}semaphore = 16 {{.*}}target = 1
// CHECK:       ttl.receive {{.*}}semaphore = 17
// CHECK:       ttl.receive {{.*}}semaphore = 18
func.func @a_tagged_receive_keeps_its_semaphore(%pipe: i32, %if: i1) attributes {ttl.role = "reader"} {
  %0 = ttl.reserve @blocks : !slot
  %1 = ttl.reserve @blocks : !slot
  scf.if %if {
    %t = ttl.receive_slice @y[%pipe, %pipe] [1, 2] from %pipe {candidates = array<i64>, net = 0, tag = 7, ttl.rank = 0}
  }
  %2 = ttl.receive %0 from %pipe {candidates = array<i64>, net = 0, ttl.rank = 0} : !slot
  %3 = ttl.receive %1 from %pipe {candidates = array<i64>, net = 0, ttl.rank = 1} : !slot
  ttl.await %2
  ttl.await %3
  ttl.await_posted 7
  return
}

// CHECK-LABEL: @a_send_knows_all_that_it_can_be_offered
// CHECK:       ttl.send {{.*}}targets = {{\[}}[1, @y, array<i64: 1, 2>], []]
func.func @a_send_knows_all_that_it_can_be_offered(%pipe: i32) attributes {ttl.role = "writer"} {
  %0 = ttl.wait @blocks : !slot
  ttl.send %0 to %pipe {candidates = array<i64>, net = 0} : !slot
  return
}
