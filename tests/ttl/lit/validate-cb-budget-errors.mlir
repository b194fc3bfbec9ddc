// RUN: ttlang-opt "%s" --split-input-file --verify-diagnostics --ttl-validate-cb-budget=compiler-dfbs=false

module @too_many_buffers attributes {ttl.buffer_limit = 1} {
  // expected-note @below {{'a': 1 block of 1x1}}
  ttl.buffer @a : 1 of !ttl.slot<1x1xbf16>
  // expected-error @below {{the operation needs 2 buffers, and the chip has 1}}
  // expected-note @below {{'b': 1 block of 1x1}}
  // expected-note @below {{use one buffer for several values}}
  ttl.buffer @b : 1 of !ttl.slot<1x1xbf16>
}

// -----

module @a_hidden_buffer_that_is_forbidden {
  // expected-error @below {{--no-ttl-compiler-dfbs forbids it}}
  // expected-note @below {{store it to a buffer of your own}}
  ttl.buffer @a : 1 of !ttl.slot<1x1xbf16> {hidden}
}
