// RUN: ttlang-opt "%s" --ttkernel-place-tables | FileCheck "%s"

// CHECK:       ttl.scratch_tables = array<i64: 0, 1, 2, {{.*}}, 64>
// CHECK-LABEL: @a_table_of_65_words_is_too_long_for_a_compute_kernel
// CHECK:       ttkernel.helper "table_entry"
// CHECK-NEXT:  ttl.lookup "short"
func.func @a_table_of_65_words_is_too_long_for_a_compute_kernel(%i: i32) {
  %0 = ttl.lookup "long" [
    0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24,
    25, 26, 27, 28, 29, 30, 31, 32, 33, 34, 35, 36, 37, 38, 39, 40, 41, 42, 43, 44, 45, 46, 47,
    48, 49, 50, 51, 52, 53, 54, 55, 56, 57, 58, 59, 60, 61, 62, 63, 64] [%i]
  %1 = ttl.lookup "short" [5, 6] [%i]
  return
}
