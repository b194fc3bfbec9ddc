// RUN: ttlang-opt "%s" --ttl-tag-signposts --mlir-print-debuginfo --mlir-print-local-scope | FileCheck "%s"

!slot = !ttl.slot<1x2xbf16>
!block = !ttl.block<1x2xbf16>

// CHECK-LABEL: @an_expression_has_the_tags_around_it_outermost_first
// CHECK-NEXT:  ttl.signpost "outer" {tag = 2
// CHECK-NEXT:  ttl.fill {{.*}}signposts = array<i64: 2>
// CHECK-NEXT:  ttl.signpost "inner" {tag = 1
// CHECK-NEXT:  ttl.apply {{.*}}signposts = array<i64: 2, 1>
func.func @an_expression_has_the_tags_around_it_outermost_first() {
  ttl.signpost "outer"
  %0 = ttl.fill 1.0 : !block
  ttl.signpost "inner"
  %1 = ttl.apply "exp"(%0) : (!block) -> !block
  ttl.end_signpost
  ttl.end_signpost
  return
}
