// Virtual registers become physical ones. Four of the 44 live vectors do not fit, and are spilled.
// RUN: %print-step -march=gaudi | FileCheck %s

void main(tensor t) {
  float64 rows[44];
#pragma unroll
  for (int i = 0; i < 44; i++)
    rows[i] = v_f32_ld_tnsr_b((int5){0, i, 0, 0, 0}, t);
#pragma unroll
  for (int i = 0; i < 44; i++)
    v_f32_st_tnsr((int5){0, i, 0, 0, 0}, t, rows[43 - i]);
}

// CHECK-LABEL: IR Dump Before allocate (attempt 1)
// CHECK-NOT:  spill
// CHECK-COUNT-44: ld_tnsr %v
// CHECK-NOT:  spill

// CHECK-LABEL: IR Dump After allocate (attempt 1)
// CHECK-NOT:  %
// CHECK-COUNT-4: st_l_v 0x0, V{{[0-9]+}} spill(
// CHECK-NOT:  {{%|st_l_v}}
// CHECK-COUNT-4: ld_l_v V{{[0-9]+}}, 0x0 spill(
// CHECK-NOT:  {{%|ld_l_v}}
// CHECK:      halt
