// out = gain * in + table, where `table` is one vector. Index space: (vectors across, rows).
void main(tensor in, tensor out, tensor table, float gain) {
  const int5 first = get_index_space_offset(), end = first + get_index_space_size();
  // The same bytes in two widths, which is how kernels read a field that is packed into a tensor.
  const float64 shift = v_f32_max_b(v_f32_ld_tnsr_b(0, table), (float64)v_u16_ld_tnsr_b(0, table));
  int5 at = {0};
  for (at[1] = first[1]; at[1] < end[1]; at[1]++)
    for (at[0] = 64 * first[0]; at[0] < 64 * end[0]; at[0] += 64)
      v_f32_st_tnsr(at, out, gain * v_f32_ld_tnsr_b(at, in) + shift);
}
