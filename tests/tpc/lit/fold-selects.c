// A select is merged into the multiplication that feeds it. The other input becomes the tied
// operand, which passes through when the predicate is false.
// RUN: %print-step -march=gaudi | FileCheck %s

void main(tensor t, int flag) {
  int5 at = {0, 0, 0, 0, 0};
  float64 x = v_f32_ld_tnsr_b(at, t);
  v_f32_st_tnsr(at, t, flag > 3 ? x * x : x);
}

// CHECK-LABEL: IR Dump Before fold-selects (attempt 1)
// CHECK:      mul.f32 [[SQUARE:%v[0-9]+]], [[X:%v[0-9]+]], [[X]]
// CHECK-NEXT: mov [[Y:%v[0-9]+]], [[SQUARE]], [[IF:%sp[0-9]+]] tied([[X]])

// CHECK-LABEL: IR Dump After fold-selects (attempt 1)
// CHECK:      mul.f32 [[Y]], [[X]], [[X]], [[IF]] tied([[X]])
