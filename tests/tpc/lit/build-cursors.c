// A gather in a hardware loop becomes an index register that is set before the loop and advanced
// by one ADD in each iteration.
// RUN: %print-step -march=gaudi | FileCheck %s

void main(tensor out, int rows) {
  for (int5 at = 0; at[1] < rows; at[1]++)
    v_f32_st_tnsr(at, out, 1);
}

// CHECK-LABEL: IR Dump Before build-cursors (attempt 1)
// CHECK:      loop_test
// CHECK:      gather

// CHECK-LABEL: IR Dump After build-cursors (attempt 1)
// CHECK:      set_indx [[START:%i[0-9]+]], b00010, 0xffffffff
// CHECK:      phi [[LAST:%i[0-9]+]], [b0: [[START]]], [b{{[0-9]+}}: [[AT:%i[0-9]+]]] cursor
// CHECK:      add.i32 b00010 [[AT]], 0x1, [[LAST]] tied([[LAST]])
// CHECK-NEXT: st_tnsr 0x0, [[AT]]
