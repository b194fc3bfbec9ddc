// RUN: ttlang-opt "%s" --ttkernel-print-cpp -o "%t" | FileCheck "%s"

// CHECK:      #include "api/compute/common.h"
// CHECK:      void kernel_main() {
// CHECK-NEXT:   const int32_t value = get();
// CHECK-NEXT:   put((value + value) * value);
// CHECK-NEXT: }
func.func @an_expression_has_only_the_brackets_that_it_needs()
    attributes {ttl.includes = ["api/compute/common.h"], ttl.tensors = array<i64>} {
  %0 = emitc.call_opaque "get"() : () -> i32
  %1 = emitc.add %0, %0 : (i32, i32) -> i32
  %2 = emitc.mul %1, %0 : (i32, i32) -> i32
  emitc.call_opaque "put"(%2) : (i32) -> ()
  return
}
