// RUN: ttlang-opt "%s" --split-input-file --verify-diagnostics --ttl-check-precision

!slot = !ttl.slot<1x2xf32>
ttl.buffer @in : 2 of !slot

func.func @float32_that_can_feed_the_fpu_is_cut() attributes {ttl.fp32_dest_acc_en = true} {
  %in = ttl.wait @in : !slot
  ttl.compute [1, 2] {
    // expected-warning @below {{the float32 in 'in' is cut to TF32}}
    // expected-note @below {{a buffer of its own}}
    // expected-note @below {{check: precision}}
    %0 = ttl.tile_load whole of %in : !slot
    ttl.tile_hold %0
  }
  return
}

// -----

!slot = !ttl.slot<1x2xf32>
ttl.buffer @in : 2 of !slot {direct}

func.func @a_direct_buffer_keeps_its_bits() attributes {ttl.fp32_dest_acc_en = true} {
  %in = ttl.wait @in : !slot
  ttl.compute [1, 2] {
    %0 = ttl.tile_load whole of %in : !slot
    ttl.tile_hold %0
  }
  return
}
