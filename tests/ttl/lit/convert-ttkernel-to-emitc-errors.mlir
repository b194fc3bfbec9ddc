// RUN: ttlang-opt "%s" --split-input-file --verify-diagnostics --convert-ttkernel-to-emitc

func.func @a_helper_that_no_header_has() {
  // expected-error @below {{names no function of device/ttl: teleport}}
  ttkernel.helper "teleport"() : () -> ()
  return
}

// -----

!slot = !ttl.slot<1x2xbf16>
ttl.buffer @in : 2 of !slot

func.func @a_buffer_without_an_index() {
  // expected-error @below {{run ttl-finalize-dfb-indices first}}
  %in = ttkernel.buffer @in
  return
}
