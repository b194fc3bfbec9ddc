// RUN: ttlang-opt "%s" --split-input-file --verify-diagnostics --ttkernel-print-cpp

// expected-error @below {{run convert-ttkernel-to-emitc first}}
func.func @a_kernel_that_has_not_been_converted() {
  return
}
