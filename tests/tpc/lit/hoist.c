// The invariant product moves out of the loop. The sum, which depends on a load, stays.
// RUN: %print-step -march=gaudi -O1 | FileCheck %s

void main(tensor t, int rows, float scale) {
  for (int5 at = 0; at[1] < rows; at[1]++)
    v_f32_st_tnsr(at, t, v_f32_ld_tnsr_b(at, t) + scale * scale);
}

// CHECK-LABEL: IR Dump Before hoist (attempt 1)
// CHECK:      loop header
// CHECK:      mul.f32 [[SQUARE:%s[0-9]+]]

// CHECK-LABEL: IR Dump After hoist (attempt 1)
// CHECK:      mul.f32 [[SQUARE]]
// CHECK:      loop header
// CHECK-NOT:  mul.f32
// CHECK:      add.f32 %v{{[0-9]+}}, %v{{[0-9]+}}, [[SQUARE]]
