// Two equal broadcasts become one.
// RUN: %print-step -march=gaudi | FileCheck %s

void main(tensor out, float x) {
  v_f32_st_tnsr(0, out, x);
  v_f32_st_tnsr(1, out, x);
}

// CHECK-LABEL: IR Dump Before simplify (attempt 1)
// CHECK:      mov.f32 [[FIRST:%v[0-9]+]], [[X:%s[0-9]+]]
// CHECK:      mov.f32 [[SECOND:%v[0-9]+]], [[X]]
// CHECK-NEXT: st_tnsr 0x0, %i{{[0-9]+}}, [[SECOND]]

// CHECK-LABEL: IR Dump After simplify (attempt 1)
// CHECK:      mov.f32 [[FIRST]], [[X]]
// CHECK-NEXT: st_tnsr 0x0, %i{{[0-9]+}}, [[FIRST]]
// CHECK-NEXT: set_indx
// CHECK-NEXT: st_tnsr 0x0, %i{{[0-9]+}}, [[FIRST]]
