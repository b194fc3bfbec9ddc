// Iterations overlap. The prologue starts the first loads, a trip of the loop runs three iterations
// in six bundles, and the epilogue finishes the last four. The loop waits for its loads, so
// outside it they are under predicates too.
// RUN: %print-step -march=gaudi | FileCheck %s

void main(tensor in, tensor out, int rows) {
  for (int5 at = 0; at[1] < rows; at[1]++)
    v_f32_st_tnsr(at, out, v_f32_ld_tnsr_b(at, in) * 3);
}

// CHECK-LABEL: IR Dump Before pipeline (attempt 1)
// CHECK-NOT:  ld_tnsr
// CHECK:      loop 0x0, %s{{[0-9]+}}, 0x1, <
// CHECK:      ld_tnsr [[X:%v[0-9]+]]
// CHECK-NEXT: mul.f32 [[Y:%v[0-9]+]], [[X]]
// CHECK-NEXT: st_tnsr 0x1, %i{{[0-9]+}}, [[Y]] // line

// CHECK-LABEL: IR Dump After pipeline (attempt 1)
// CHECK-COUNT-2: ld_tnsr {{.*}}, %sp
// CHECK:      loop 0x0, %s{{[0-9]+}}, 0x3, <
// CHECK:      pipelined in 6 bundles
// CHECK:      ld_tnsr {{.*}} cycle(0)
// CHECK:      st_tnsr {{.*}} cycle(1)
// CHECK:      st_tnsr {{.*}} cycle(3)
// CHECK:      st_tnsr {{.*}} cycle(5)
// CHECK:      jump
// CHECK-COUNT-4: st_tnsr 0x1, %i{{[0-9]+}}, %v{{[0-9]+}}, %sp
