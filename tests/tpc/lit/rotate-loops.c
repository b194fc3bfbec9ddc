// The test at the top of a loop is copied to its bottom, so an iteration takes one jump.
// RUN: %print-step -march=gaudi -O1 | FileCheck %s

void main(tensor out, int rows) {
  for (int5 at = 0; at[1] < rows; at[1]++)
    v_f32_st_tnsr(at, out, 1);
}

// CHECK-LABEL: IR Dump Before rotate-loops (attempt 1)
// CHECK:      [[HEADER:b[0-9]+]]: // loop header
// CHECK-NEXT: cmp_less.i32
// CHECK-NEXT: branch SP{{[0-9]+}}, [[BODY:b[0-9]+]], [[DONE:b[0-9]+]]
// CHECK:      add.i32
// CHECK-NEXT: jump [[HEADER]]

// CHECK-LABEL: IR Dump After rotate-loops (attempt 1)
// CHECK:      [[BODY]]: // loop header
// CHECK:      add.i32
// CHECK-NEXT: cmp_less.i32
// CHECK-NEXT: branch SP{{[0-9]+}}, [[BODY]], [[DONE]]
