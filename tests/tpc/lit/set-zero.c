// On Goya a vector local address has two parts. S31 is set to zero to serve as the second.
// RUN: %print-step -march=goya | FileCheck %s

void main(tensor out) { v_f32_st_tnsr(0, out, *(float64 *)256); }

// CHECK-LABEL: IR Dump Before set-zero (attempt 1)
// CHECK-NOT:  mov.i32 S31
// CHECK:      ld_l_v V{{[0-9]+}}, 0x100, S31

// CHECK-LABEL: IR Dump After set-zero (attempt 1)
// CHECK-NEXT: b0:
// CHECK-NEXT: mov.i32 S31, 0x0
// CHECK:      ld_l_v V{{[0-9]+}}, 0x100, S31
