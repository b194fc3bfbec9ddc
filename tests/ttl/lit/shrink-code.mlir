// RUN: ttlang-opt "%s" --ttkernel-shrink-code=always=true | FileCheck "%s"
// RUN: ttlang-opt "%s" --ttkernel-shrink-code | FileCheck "%s" --check-prefix=SHORT

!slot = !ttl.slot<1x2xbf16>
ttl.buffer @in : 2 of !slot

#line = loc("kernel.py":1:1)

// CHECK-LABEL: @repeated_lines_become_a_loop_over_a_table
// CHECK-SAME:  ttl.out_of_line
// CHECK:       scf.for
// CHECK:       ttl.lookup {{.*}}[7, 2, 9, 4, 1, 5, 3, 8]
// CHECK:       ttkernel.cb_push_back
// CHECK-NOT:   ttkernel.cb_push_back
// SHORT-NOT:   {{ttl.out_of_line|scf.for}}
func.func @repeated_lines_become_a_loop_over_a_table() attributes {ttl.role = "reader"} {
  %in = ttkernel.buffer @in
  %c7 = arith.constant 7 : i32
  %c2 = arith.constant 2 : i32
  %c9 = arith.constant 9 : i32
  %c4 = arith.constant 4 : i32
  %c1 = arith.constant 1 : i32
  %c5 = arith.constant 5 : i32
  %c3 = arith.constant 3 : i32
  %c8 = arith.constant 8 : i32
  ttkernel.cb_push_back(%in, %c7) loc(#line)
  ttkernel.cb_push_back(%in, %c2) loc(#line)
  ttkernel.cb_push_back(%in, %c9) loc(#line)
  ttkernel.cb_push_back(%in, %c4) loc(#line)
  ttkernel.cb_push_back(%in, %c1) loc(#line)
  ttkernel.cb_push_back(%in, %c5) loc(#line)
  ttkernel.cb_push_back(%in, %c3) loc(#line)
  ttkernel.cb_push_back(%in, %c8) loc(#line)
  return
}
