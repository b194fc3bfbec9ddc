// RUN: ttlang-opt "%s" --ttl-stage-topk | FileCheck "%s"

!values = !ttl.block<1x4xbf16>
!indices = !ttl.block<1x4xuint16>
ttl.buffer @scores : 1 of !ttl.slot<1x4xbf16>
ttl.buffer @columns : 1 of !ttl.slot<1x4xuint16>

// CHECK:       ttl.buffer @run_keys_dfb : 2 of {{.*}}uint32
// CHECK-LABEL: @both_halves_are_one_selection
// CHECK:       %[[COLUMNS:.+]] = ttl.wait @columns
// CHECK:       %[[STAGED:.+]] = ttl.wait @staged_dfb
// CHECK:       ttl.select %[[STAGED]], %[[COLUMNS]] to {{.*}}scratch = [@run_keys_dfb]
// CHECK-NOT:   ttl.select
// CHECK-NOT:   ttl.topk
func.func @both_halves_are_one_selection() attributes {ttl.fp32_dest_acc_en = true} {
  %scores = ttl.wait @scores : !ttl.slot<1x4xbf16>
  %columns = ttl.wait @columns : !ttl.slot<1x4xuint16>
  %x = ttl.load %scores : !ttl.slot<1x4xbf16> -> !values
  %i = ttl.load %columns : !ttl.slot<1x4xuint16> -> !indices
  ttl.pop %scores : !ttl.slot<1x4xbf16>
  %v = ttl.topk %x, %i {largest} : (!values, !indices) -> !ttl.block<1x1xbf16>
  %w = ttl.topk %x, %i {largest, gives_indices} : (!values, !indices) -> !ttl.block<1x1xuint16>
  return
}
