// The phi, the accumulator and the result become one register. The first value of the sum needs a
// copy, because the loop still reads x.
// RUN: %print-step -march=gaudi | FileCheck %s

void main(tensor t, int count) {
  const float64 x = v_f32_ld_tnsr_b(0, t);
  float64 sum = x;
  for (int i = 0; i < count; i++)
    sum = v_f32_mac_b(x, x, sum);
  v_f32_st_tnsr(0, t, sum);
}

// CHECK-LABEL: IR Dump Before coalesce (attempt 1)
// CHECK:      ld_tnsr [[X:%v[0-9]+]]
// CHECK:      phi [[OLD:%v[0-9]+]], [b0: [[X]]]
// CHECK:      mac.f32 %v{{[0-9]+}}, [[X]], [[X]] tied([[OLD]])

// CHECK-LABEL: IR Dump After coalesce (attempt 1)
// CHECK:      mov [[SUM:%v[0-9]+]], [[X]]
// CHECK-NOT:  phi
// CHECK:      mac.f32 [[SUM]], [[X]], [[X]] tied([[SUM]])
// CHECK:      st_tnsr 0x0, %i{{[0-9]+}}, [[SUM]]
