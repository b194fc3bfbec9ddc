// RUN: ttlang-opt "%s" --split-input-file --verify-diagnostics --ttl-plan-pipes

!slot = !ttl.slot<1x2xbf16>
ttl.buffer @in : 2 of !slot
ttl.pipe 0 from [0, 0] to [1, 0] through [1, 0]

func.func @a_send_without_a_receive(%pipe: i32) attributes {ttl.role = "reader"} {
  %0 = ttl.wait @in : !slot
  // expected-error @below {{no kernel receives from the pipe from (0, 0) to (1, 0)}}
  ttl.send %0 to %pipe {candidates = array<i64: 0>} : !slot
  return
}

// -----

!slot = !ttl.slot<1x2xbf16>
ttl.buffer @in : 2 of !slot
ttl.pipe 0 from [0, 0] to [1, 0] through [1, 0]

func.func @ends_of_different_sizes(%pipe: i32) attributes {ttl.role = "reader"} {
  %0 = ttl.wait @in : !slot
  %1 = ttl.reserve @in : !slot
  // expected-note @below {{but 64 bytes}}
  ttl.send %0 to %pipe {candidates = array<i64: 0>, bytes = 64} : !slot
  // expected-error @below {{carries 4096 bytes}}
  // expected-note @below {{use blocks of one size}}
  %2 = ttl.receive %1 from %pipe {candidates = array<i64: 0>} : !slot
  return
}

// -----

!slot = !ttl.slot<1x2xbf16>
ttl.buffer @in : 2 of !slot
ttl.pipe 0 from [0, 0] to [1, 0] through [1, 0]

func.func @a_pipe_that_is_not_declared(%pipe: i32) attributes {ttl.role = "reader"} {
  %0 = ttl.wait @in : !slot
  // expected-error @below {{names a pipe that the module does not have}}
  ttl.send %0 to %pipe {candidates = array<i64: 1>} : !slot
  return
}
