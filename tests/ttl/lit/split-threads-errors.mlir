// RUN: ttlang-opt "%s" --split-input-file --verify-diagnostics --ttl-split-threads

!slot = !ttl.slot<1x2xbf16>
ttl.buffer @in : 2 of !slot

func.func @a_block_that_nothing_uses() attributes {ttl.role = "unified"} {
  // expected-error @below {{nothing uses this block}}
  %0 = ttl.reserve @in : !slot
  ttl.push %0 : !slot
  return
}
