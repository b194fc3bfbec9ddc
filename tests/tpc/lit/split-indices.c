// A chain of writes to an index register becomes one gather of five scalars.
// RUN: %print-step -march=gaudi | FileCheck %s

void main(tensor out, int row, int plane) {
  int5 at = {0, row, plane, 0, 0};
  v_f32_st_tnsr(at, out, 1);
}

// CHECK-LABEL: IR Dump Before split-indices (attempt 1)
// CHECK:      set_indx [[A:%i[0-9]+]], b11001, 0x0
// CHECK-NEXT: set_indx [[B:%i[0-9]+]], b00010, [[ROW:%s[0-9]+]] tied([[A]])
// CHECK-NEXT: set_indx %i{{[0-9]+}}, b00100, [[PLANE:%s[0-9]+]] tied([[B]])

// CHECK-LABEL: IR Dump After split-indices (attempt 1)
// CHECK:      mov.i32 [[ZERO:%s[0-9]+]], 0x0
// CHECK-NOT:  set_indx
// CHECK:      gather [[AT:%i[0-9]+]], [[ZERO]], [[ROW]], [[PLANE]], [[ZERO]], [[ZERO]]
// CHECK-NEXT: st_tnsr 0x0, [[AT]]
