// RUN: ttlang-opt "%s" --ttl-plan-barriers | FileCheck "%s"

!narrow = !ttl.slot<1x1xbf16>
!wide = !ttl.slot<1x2xbf16>

// CHECK: ttl.buffer @early {{.*}} {index = 0 : i64, overlay = 0 : i64}
// CHECK: ttl.buffer @crosses {{.*}} {index = 1 : i64}
// CHECK: ttl.buffer @late {{.*}} {index = 0 : i64, overlay = 0 : i64}
// CHECK: ttl.barrier 0 {{.*}}installs = [@early]
// CHECK: ttl.barrier 1 {{.*}}installs = [@late]
module @only_buffers_of_different_phases_overlap {
  ttl.buffer @early : 2 of !narrow
  ttl.buffer @crosses : 2 of !narrow
  ttl.buffer @late : 3 of !wide
  func.func @read() attributes {ttl.role = "reader"} {
    %a = ttl.reserve @early : !narrow
    ttl.push %a : !narrow
    %b = ttl.reserve @crosses : !narrow
    ttl.push %b : !narrow
    ttl.barrier 1 {reconfigures}
    %c = ttl.reserve @late : !wide
    ttl.push %c : !wide
    return
  }
  func.func @write() attributes {ttl.role = "writer"} {
    ttl.barrier 1 {reconfigures}
    %b = ttl.wait @crosses : !narrow
    ttl.pop %b : !narrow
    return
  }
  func.func @compute() attributes {ttl.role = "compute"} {
    ttl.barrier 1 {reconfigures}
    return
  }
}
