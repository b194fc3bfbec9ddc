// A scalar argument is copied out of the register in which it arrives.
// RUN: %print-step -march=gaudi | FileCheck %s

void main(tensor out, int count) {
  int5 at = {0, 0, 0, 0, 0};
  v_i32_st_tnsr(at, out, count);
}

// CHECK-LABEL: IR Dump Before prepare (attempt 1)
// CHECK-NEXT: input [[COUNT:%s[0-9]+]] in S0
// CHECK-NEXT: b0:
// CHECK-NEXT: set_indx

// CHECK-LABEL: IR Dump After prepare (attempt 1)
// CHECK-NEXT: b0:
// CHECK-NEXT: mov.i32 [[COUNT]], %s{{[0-9]+}}:S0
