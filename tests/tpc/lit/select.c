// Operators and intrinsics become instructions on virtual registers, with their source lines.
// The multiplication reads the scalar directly, with no broadcast.
// RUN: tpc-clang %s -o %t.o -print-after=select -march=gaudi 2>&1 | FileCheck %s

void main(tensor in, tensor out, float scale) {
  const int5 at = get_index_space_offset();
  v_f32_st_tnsr(at, out, v_f32_ld_tnsr_b(at, in) * scale);
}

// CHECK-LABEL: IR Dump After select (attempt 1)
// CHECK:      input [[SCALE:%s[0-9]+]] in S0
// CHECK-NEXT: input %i{{[0-9]+}} in I0
// CHECK:      ld_tnsr [[X:%v[0-9]+]], 0x0, %i{{[0-9]+}} // line 7
// CHECK-NEXT: mul.f32 [[Y:%v[0-9]+]], [[X]], [[SCALE]] // line 7
// CHECK:      st_tnsr 0x1, %i{{[0-9]+}}, [[Y]] // line 7
// CHECK-NEXT: halt
