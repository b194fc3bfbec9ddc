// The second load moves above the first multiplication, which has to wait for its own load.
// RUN: %print-step -march=gaudi | FileCheck %s

void main(tensor a, tensor b, tensor out) {
  const int5 at = get_index_space_offset();
  const float64 x = v_f32_ld_tnsr_b(at, a) * 3;
  const float64 y = v_f32_ld_tnsr_b(at, b) * 5;
  v_f32_st_tnsr(at, out, x + y);
}

// CHECK-LABEL: IR Dump Before schedule (attempt 1)
// CHECK:      ld_tnsr [[A:%v[0-9]+]]
// CHECK-NEXT: mul.f32 %v{{[0-9]+}}, [[A]]
// CHECK-NEXT: ld_tnsr [[B:%v[0-9]+]]
// CHECK-NEXT: mul.f32 %v{{[0-9]+}}, [[B]]

// CHECK-LABEL: IR Dump After schedule (attempt 1)
// CHECK:      ld_tnsr [[A]]
// CHECK-NEXT: ld_tnsr [[B]]
// CHECK-NEXT: mul.f32 %v{{[0-9]+}}, [[A]]
// CHECK-NEXT: mul.f32 %v{{[0-9]+}}, [[B]]
