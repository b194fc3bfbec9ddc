// A counted loop becomes a LOOP, and the counter S32 replaces its induction variable.
// RUN: %print-step -march=gaudi | FileCheck %s

void main(tensor out, int rows) {
  for (int5 at = 0; at[1] < rows; at[1]++)
    v_f32_st_tnsr(at, out, 1);
}

// CHECK-LABEL: IR Dump Before hardware-loops (attempt 1)
// CHECK:      loop header
// CHECK-NEXT: phi [[ROW:%s[0-9]+]]
// CHECK-NEXT: cmp_less.i32 [[MORE:%sp[0-9]+]], [[ROW]], [[ROWS:%s[0-9]+]]
// CHECK-NEXT: branch [[MORE]]

// CHECK-LABEL: IR Dump After hardware-loops (attempt 1)
// CHECK:      loop 0x0, [[ROWS]], 0x1, <, [[HEADER:b[0-9]+]]
// CHECK-NEXT: [[HEADER]]: // loop header, depth 1, line 5
// CHECK-NEXT: loop_test [[ROW]]:S32
// CHECK-NOT:  branch
