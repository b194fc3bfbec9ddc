// RUN: ttlang-opt "%s" --split-input-file --verify-diagnostics

func.func @unknown_buffer() {
  // expected-error @below {{needs a buffer of its own type named @missing}}
  %0 = ttl.wait @missing : <1x1xbf16>
  return
}

// -----

func.func @wrong_number_of_operands() {
  %0 = ttl.fill 1.0 : <1x1xf32>
  // expected-error @below {{needs 2 operands}}
  %1 = ttl.apply "max"(%0) : (!ttl.block<1x1xf32>) -> !ttl.block<1x1xf32>
  return
}
