// A branch to a block that only jumps goes straight to that jump's target.
// RUN: %print-step -march=gaudi -O0 | FileCheck %s

void main(tensor out, int flag) {
  if (flag > 3)
    v_f32_st_tnsr(0, out, 1);
}

// CHECK-LABEL: IR Dump Before thread-jumps (attempt 1)
// CHECK:      branch SP{{[0-9]+}}, [[THEN:b[0-9]+]], [[EMPTY:b[0-9]+]]
// CHECK:      [[EMPTY]]:
// CHECK-NEXT: jump [[DONE:b[0-9]+]]

// CHECK-LABEL: IR Dump After thread-jumps (attempt 1)
// CHECK:      branch SP{{[0-9]+}}, [[THEN]], [[DONE]]
// CHECK-NOT:  [[EMPTY]]:
