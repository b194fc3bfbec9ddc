// A vector instruction cannot read a loop's counter in time, so it reads a copy.
// RUN: %print-step -march=gaudi | FileCheck %s

void main(tensor out, int count) {
  int64 sum = 0;
  for (int i = 0; i < count; i++) {
    sum += i;
    cache_flush(0); // Keeps the loop from being pipelined, which would also copy the counter.
  }
  v_i32_st_tnsr(0, out, sum);
}

// CHECK-LABEL: IR Dump Before copy-counters (attempt 1)
// CHECK:      loop_test [[I:%s[0-9]+]]:S32
// CHECK:      add.i32 %v{{[0-9]+}}, %v{{[0-9]+}}, [[I]]:S32

// CHECK-LABEL: IR Dump After copy-counters (attempt 1)
// CHECK:      in loop
// CHECK-NEXT: mov.i32 [[COPY:%s[0-9]+]], [[I]]:S32
// CHECK-NEXT: add.i32 %v{{[0-9]+}}, %v{{[0-9]+}}, [[COPY]] // line
