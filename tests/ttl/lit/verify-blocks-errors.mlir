// RUN: ttlang-opt "%s" --split-input-file --verify-diagnostics --ttl-verify-blocks

!slot = !ttl.slot<1x2xbf16>
ttl.buffer @in : 2 of !slot

func.func @a_release_on_the_wrong_side() {
  // expected-note @+2 {{it is acquired here}}
  // expected-error @+3 {{is popped, but it came from reserve()}}
  %0 = ttl.reserve @in : !slot
  // expected-note @below {{call push() instead}}
  ttl.pop %0 : !slot
  return
}

// -----

!slot = !ttl.slot<1x2xbf16>
ttl.buffer @in : 2 of !slot

func.func @a_second_release() {
  %0 = ttl.wait @in : !slot
  // expected-note @below {{it is released here}}
  ttl.pop %0 : !slot
  // expected-error @below {{is released again after it has been popped}}
  ttl.pop %0 : !slot
  return
}

// -----

!slot = !ttl.slot<1x2xbf16>
ttl.buffer @in : 2 of !slot
ttl.tensor @a at 0 : !ttl.block<1x2xbf16>

func.func @a_push_while_a_copy_is_in_flight(%i: i32) attributes {ttl.role = "reader"} {
  %0 = ttl.reserve @in : !slot
  // expected-note @below {{the copy starts here}}
  %1 = ttl.copy %0 from @a[%i, %i] [1, 2] : !slot
  // expected-error @below {{is pushed while a copy into it is still in flight}}
  // expected-note @below {{.wait() first}}
  ttl.push %0 : !slot
  return
}
