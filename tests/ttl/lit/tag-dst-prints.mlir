// RUN: ttlang-opt "%s" --ttl-tag-dst-prints --mlir-print-debuginfo --mlir-print-local-scope | FileCheck "%s"

!slot = !ttl.slot<1x2xbf16>
!block = !ttl.block<1x2xbf16>
ttl.buffer @in : 2 of !slot
ttl.buffer @out : 2 of !slot

// CHECK-LABEL: @a_print_gives_up_its_operand_for_a_tag
// CHECK:       ttl.fill {{.*}}prints = array<i64: 1>
// CHECK-NEXT:  ttl.print_dst "x" {tag = 1
func.func @a_print_gives_up_its_operand_for_a_tag() {
  %out = ttl.reserve @out : !slot
  %0 = ttl.fill 1.0 : !block
  ttl.print_dst "x" of %0 : !block
  ttl.store %0, %out : !block, !slot
  return
}

// CHECK-LABEL: @a_value_is_not_computed_only_to_be_printed
// CHECK-NEXT:  ttl.print_dst
func.func @a_value_is_not_computed_only_to_be_printed() {
  %0 = ttl.fill 1.0 : !block
  ttl.print_dst "x" of %0 : !block
  return
}
