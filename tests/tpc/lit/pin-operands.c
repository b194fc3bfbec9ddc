// Gaudi reads the size and offset of a partial store from S31, so the operand is copied there.
// RUN: %print-step -march=gaudi | FileCheck %s

void main(tensor out, int size) {
  int5 at = {0, 0, 0, 0, 0};
  v_f32_st_tnsr_partial(at, out, 1, size, 0);
}

// CHECK-LABEL: IR Dump Before pin-operands (attempt 1)
// CHECK:      st_tnsr 0x0, %i{{[0-9]+}}, %v{{[0-9]+}}, [[PART:%s[0-9]+]] // line

// CHECK-LABEL: IR Dump After pin-operands (attempt 1)
// CHECK:      mov.i32 [[PINNED:%s[0-9]+]]:S31, [[PART]]
// CHECK-NEXT: st_tnsr 0x0, %i{{[0-9]+}}, %v{{[0-9]+}}, [[PINNED]]:S31
