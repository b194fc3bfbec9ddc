// RUN: ttlang-opt "%s" --split-input-file --verify-diagnostics --ttl-check-never-popped

!slot = !ttl.slot<1x2xbf16>
ttl.buffer @in : 2 of !slot
ttl.tensor @a at 0 : !ttl.block<1x2xbf16>

func.func @a_third_block_never_comes() attributes {ttl.role = "reader"} {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %end = arith.constant 3 : i32
  scf.for %i = %zero to %end step %one : i32 {
    // expected-note @below {{the block is reserved here}}
    %0 = ttl.reserve @in : !slot
    // expected-warning @below {{it is full after 2 blocks}}
    // expected-note @below {{push the block}}
    // expected-note @below {{check: never-popped}}
    %1 = ttl.copy %0 to @a[%zero, %zero] [1, 2] : !slot
  }
  return
}

// -----

!slot = !ttl.slot<1x2xbf16>
ttl.buffer @in : 2 of !slot
ttl.tensor @a at 0 : !ttl.block<1x2xbf16>

func.func @two_blocks_fit() attributes {ttl.role = "reader"} {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %end = arith.constant 2 : i32
  scf.for %i = %zero to %end step %one : i32 {
    %0 = ttl.reserve @in : !slot
    %1 = ttl.copy %0 to @a[%zero, %zero] [1, 2] : !slot
  }
  return
}
