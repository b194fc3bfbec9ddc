// Instructions get slots and addresses. Independent ones share a bundle, and NOPs cover latencies.
// RUN: %print-step -march=gaudi | FileCheck %s

void main(tensor t) {
  const int5 at = get_index_space_offset();
  v_f32_st_tnsr(at, t, v_f32_ld_tnsr_b(at, t) * 3);
  v_f32_st_tnsr(7, t, 1);
}

// CHECK-LABEL: IR Dump Before bundle (attempt 1)
// CHECK:      cache_invalidate
// CHECK:      ld_tnsr [[X:V[0-9]+]], 0x0, I0
// CHECK-NEXT: mul.f32 [[Y:V[0-9]+]], [[X]]
// CHECK-NEXT: st_tnsr 0x0, I0, [[Y]]

// CHECK-LABEL: IR Dump After bundle (attempt 1)
// CHECK:      0: mov.i32 V{{[0-9]+}}, 0x3f800000; nop; nop; cache_invalidate
// CHECK:      [[#LOAD:]]: ld_tnsr [[X]], 0x0, I0; nop; nop; nop // line 6
// CHECK-NEXT: [[#LOAD+1]]-[[#LOAD+3]]: nop
// CHECK-NEXT: [[#LOAD+4]]: nop; nop; mul.f32 [[Y]], [[X]], 0x40400000; nop
// CHECK:      nop; nop; nop; st_tnsr 0x0, I0, [[Y]]
// CHECK:      nop; halt; halt; nop
