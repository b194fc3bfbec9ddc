// RUN: ttlang-opt "%s" | ttlang-opt | FileCheck "%s"

// CHECK:      ttl.pipe 0 from [0, 1] to [2, 0] through [3, 1]
// CHECK-NEXT: ttl.pipe 1 from [3, 1] to [3, 1] through [3, 1]
module @pipes_may_reach_the_edge_of_the_grid attributes {ttl.grid = array<i64: 4, 2>} {
  ttl.pipe 0 from [0, 1] to [2, 0] through [3, 1]
  ttl.pipe 1 from [3, 1] to [3, 1] through [3, 1]
}
