// RUN: ttlang-opt "%s" --ttl-lend-blocks | FileCheck "%s"

!slot = !ttl.slot<1x2xbf16>
!block = !ttl.block<1x2xbf16>
ttl.buffer @in : 2 of !slot
ttl.buffer @out : 2 of !slot

// CHECK-LABEL: @a_call_gets_the_blocks_of_its_own_buffers
// CHECK:       %[[IN:.+]] = ttl.wait @in
// CHECK:       ttl.call "f" from "f.h"(%[[IN]])
func.func @a_call_gets_the_blocks_of_its_own_buffers() {
  %0 = ttl.wait @in : !slot
  %1 = ttl.reserve @out : !slot
  ttl.call "f" from "f.h"() {buffers = [@in]} : () -> ()
  return
}

// CHECK-LABEL: @a_declared_pop_becomes_an_external_release
// CHECK:       ttl.call
// CHECK-NEXT:  ttl.pop {{.*}}{external}
func.func @a_declared_pop_becomes_an_external_release() {
  %0 = ttl.wait @in : !slot
  ttl.call "f" from "f.h"() {buffers = [@in], effects = array<i64: 0, 3, 2>} : () -> ()
  return
}
