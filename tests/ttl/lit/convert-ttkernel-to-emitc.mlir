// RUN: ttlang-opt "%s" --convert-ttkernel-to-emitc | FileCheck "%s"

ttl.buffer @in : 2 of !ttl.slot<1x1xbf16> {index = 3}

// CHECK-LABEL: @a_buffer_is_a_named_constant
// CHECK-NOT:   ttl.helpers
// CHECK:       verbatim "constexpr uint32_t in = 3;"
// CHECK:       call_opaque "cb_wait_front"
func.func @a_buffer_is_a_named_constant() {
  %in = ttkernel.buffer @in
  %one = arith.constant 1 : i32
  ttkernel.cb_wait_front(%in, %one)
  return
}

// CHECK-LABEL: @a_helper_brings_its_header
// CHECK-SAME:  ttl.helpers = "#include \22ttl/noc.h\22"
// CHECK:       call_opaque "ttlang::finish_signals"
func.func @a_helper_brings_its_header() attributes {ttl.role = "reader"} {
  ttkernel.helper "finish_signals"() : () -> ()
  return
}
