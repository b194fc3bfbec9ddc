// A loop that was not pipelined gets the lower bound that its remark reports.
// RUN: %print-step -march=gaudi -O1 | FileCheck %s

void main(tensor out, int rows) {
  for (int5 at = 0; at[1] < rows; at[1]++) {
    v_f32_st_tnsr(at, out, 1);
  }
}

// CHECK-LABEL: IR Dump Before survey-loops (attempt 1)
// CHECK:      loop header, depth 1, line 5{{$}}

// CHECK-LABEL: IR Dump After survey-loops (attempt 1)
// CHECK:      loop header, depth 1, line 5, lower bound 2
