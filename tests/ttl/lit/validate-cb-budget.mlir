// RUN: ttlang-opt "%s" --ttl-validate-cb-budget | FileCheck "%s"
// RUN: not ttlang-opt "%s" --ttl-validate-cb-budget=l1-budget-override=8191 2>&1 | FileCheck "%s" --check-prefix=LESS

!slot = !ttl.slot<1x2xbf16>

// CHECK-NOT: ttl.over_budget
// CHECK:     ttl.buffer @fills_l1
// LESS:      they need 8192 bytes on each node, and the budget is 8191
module @only_buffers_with_storage_of_their_own_count attributes {ttl.l1_bytes = 8192} {
  ttl.buffer @fills_l1 : 2 of !slot
  ttl.buffer @shared : 2 of !slot {shares = @fills_l1}
  ttl.buffer @in_a_tensor : 2 of !slot {backing = array<i64: 0, 0>}
}
