// RUN: ttlang-opt "%s" --split-input-file --verify-diagnostics --ttl-coalesce-dfb-acquires

!slot = !ttl.slot<1x2xbf16>
ttl.buffer @in : 1 of !slot

func.func @more_blocks_than_the_buffer_has() attributes {ttl.role = "reader"} {
  // expected-note @below {{is still held}}
  %0 = ttl.reserve @in : !slot
  // expected-error @below {{while all of its blocks are held}}
  // expected-note @below {{raise its block_count}}
  %1 = ttl.reserve @in : !slot
  ttl.push %0 : !slot
  ttl.push %1 : !slot
  return
}
