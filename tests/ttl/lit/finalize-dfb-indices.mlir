// RUN: ttlang-opt "%s" --ttl-finalize-dfb-indices | FileCheck "%s"

!slot = !ttl.slot<1x2xbf16>

// CHECK:      ttl.buffer @users {{.*}}index = 0
// CHECK-NEXT: ttl.buffer @early {{.*}}index = 1
// CHECK-NEXT: ttl.buffer @overlapping {{.*}}index = 2
// CHECK-NEXT: ttl.buffer @late {{.*}}index = 1 : i64, shares = @early
ttl.buffer @users : 1 of !slot
ttl.buffer @early : 1 of !slot {hidden}
ttl.buffer @overlapping : 1 of !slot {hidden}
ttl.buffer @late : 1 of !slot {hidden}

func.func @hidden_buffers_share_if_their_lifetimes_are_disjoint() {
  %0 = ttl.wait @early : !slot
  %1 = ttl.wait @overlapping : !slot
  ttl.pop %0 : !slot
  %2 = ttl.wait @late : !slot
  ttl.pop %1 : !slot
  ttl.pop %2 : !slot
  return
}
