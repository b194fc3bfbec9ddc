// RUN: ttlang-opt "%s" --split-input-file --verify-diagnostics --convert-ttl-to-ttkernel

func.func @passes_out_of_order() {
  // expected-error @below {{run convert-ttl-to-compute first}}
  %0 = ttl.fill 1.0 : <1x1xf32>
  return
}
