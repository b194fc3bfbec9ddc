// RUN: ttlang-opt "%s" --split-input-file --ttl-set-compute-kernel-config | FileCheck "%s"
// RUN: ttlang-opt "%s" --split-input-file --ttl-set-compute-kernel-config=matmul-full-fp32=false | FileCheck "%s" --check-prefix=NARROW

!tile = !ttl.block<1x1xbf16>
ttl.buffer @narrow : 2 of !ttl.slot<1x1xbf16>
ttl.buffer @wide : 2 of !ttl.slot<1x1xf32>

// CHECK: @bfloat16_needs_16_bits() {{.*}}fp32_dest_acc_en = false
func.func @bfloat16_needs_16_bits() {
  %0 = ttl.wait @narrow : <1x1xbf16>
  return
}

// CHECK: @float32_needs_32_bits() {{.*}}fp32_dest_acc_en = true
func.func @float32_needs_32_bits() {
  %0 = ttl.wait @wide : <1x1xf32>
  return
}

// CHECK:  @a_matmul_prefers_32_bits() {{.*}}fp32_dest_acc_en = true
// NARROW: @a_matmul_prefers_32_bits() {{.*}}fp32_dest_acc_en = false
func.func @a_matmul_prefers_32_bits() {
  %0 = ttl.fill 1.0 : !tile
  %1 = ttl.matmul %0, %0 : (!tile, !tile) -> !tile
  return
}

// CHECK: @a_stated_width_stays() {{.*}}fp32_dest_acc_en = false
func.func @a_stated_width_stays() attributes {ttl.fp32_dest_acc_en = false} {
  %0 = ttl.wait @wide : <1x1xf32>
  return
}

// -----

!tile = !ttl.block<1x1xbf16>
module attributes {ttl.cancellation_fault = true} {
  // CHECK:      @a_wide_matmul_avoids_the_fault() {{.*}}math_fidelity = 3
  // NARROW:     @a_wide_matmul_avoids_the_fault()
  // NARROW-NOT: math_fidelity
  // NARROW:     return
  func.func @a_wide_matmul_avoids_the_fault() {
    %0 = ttl.fill 1.0 : !tile
    %1 = ttl.matmul %0, %0 : (!tile, !tile) -> !tile
    return
  }

  // CHECK: @a_stated_fidelity_stays() {{.*}}math_fidelity = 4
  func.func @a_stated_fidelity_stays() attributes {ttl.math_fidelity = 4} {
    %0 = ttl.fill 1.0 : !tile
    %1 = ttl.matmul %0, %0 : (!tile, !tile) -> !tile
    return
  }
}
