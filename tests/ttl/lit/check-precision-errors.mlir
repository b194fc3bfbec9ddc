// RUN: ttlang-opt "%s" --split-input-file --verify-diagnostics --ttl-check-precision=strict-f32-acc=true

!slot = !ttl.slot<1x2xbf16>
ttl.buffer @in : 2 of !slot

func.func @a_sum_in_a_narrow_buffer() attributes {ttl.fp32_dest_acc_en = true} {
  %sum = ttl.reserve @in {ttl.sum} : !slot
  ttl.compute [1, 2] {
    %0 = ttl.tile_fill 1.0
    // expected-error @below {{the sum in 'in' is rounded to bfloat16 at every step}}
    // expected-note @below {{sum into a value}}
    // expected-note @below {{check: precision}}
    ttl.tile_store %0, %sum {accumulate} : !slot
  }
  return
}
