// A branch around a store becomes a predicate on the store.
// RUN: %print-step -march=gaudi | FileCheck %s

void main(tensor out, int flag) {
  int5 at = {0, 0, 0, 0, 0};
  if (flag > 3)
    v_f32_st_tnsr(at, out, 1);
}

// CHECK-LABEL: IR Dump Before predicate (attempt 1)
// CHECK:      branch [[IF:%sp[0-9]+]]
// CHECK:      st_tnsr 0x0, %i{{[0-9]+}}, %v{{[0-9]+}} // line

// CHECK-LABEL: IR Dump After predicate (attempt 1)
// CHECK-NOT:  branch
// CHECK:      st_tnsr 0x0, %i{{[0-9]+}}, %v{{[0-9]+}}, [[IF]]
// CHECK-NEXT: halt
