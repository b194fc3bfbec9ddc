// RUN: ttlang-opt "%s" --split-input-file --verify-diagnostics --ttl-subblock-compute-for-dst

func.func @a_program_without_a_footprint() {
  // expected-error @below {{run ttl-assign-dst first}}
  ttl.compute [1, 1] {
    %0 = ttl.tile_fill 1.0
    ttl.tile_hold %0
  }
  return
}
