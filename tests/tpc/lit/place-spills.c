// Spill slots that are live together get different addresses, one vector apart.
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

// CHECK-LABEL: IR Dump Before place-spills (attempt 1)
// CHECK-COUNT-4: st_l_v 0x0, V{{[0-9]+}} spill(

// CHECK-LABEL: IR Dump After place-spills (attempt 1)
// CHECK:      st_l_v 0x0, V{{[0-9]+}} spill(0)
// CHECK:      st_l_v 0x100, V{{[0-9]+}} spill(1)
// CHECK:      st_l_v 0x200, V{{[0-9]+}} spill(2)
// CHECK:      st_l_v 0x300, V{{[0-9]+}} spill(3)
// CHECK-DAG:  ld_l_v V{{[0-9]+}}, 0x0 spill(0)
// CHECK-DAG:  ld_l_v V{{[0-9]+}}, 0x100 spill(1)
// CHECK-DAG:  ld_l_v V{{[0-9]+}}, 0x200 spill(2)
// CHECK-DAG:  ld_l_v V{{[0-9]+}}, 0x300 spill(3)
