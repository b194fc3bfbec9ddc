// Scales each row to a root mean square of one, and multiplies it by the gains.
// Index space: (rows). Loads past the end of a row give zero, and stores there are dropped.
void main(tensor in, tensor gains, tensor out, float epsilon) {
  const int first = get_index_space_offset()[0];
  const int end = first + get_index_space_size()[0];
  const int columns = get_dim_size(in, 0);

  for (int row = first; row < end; row++) {
    int5 at = {0, row, 0, 0, 0};
    float64 squares = 0.0f;
    for (int column = 0; column < columns; column += 64) {
      at[0] = column;
      float64 x = v_f32_ld_tnsr_b(at, in);
      squares = v_f32_mac_b(x, x, squares);
    }
    float64 scale = v_rsqrt_f32(v_f32_reduce_add(squares) * (1.0f / columns) + epsilon);

    int5 gainAt = {0, 0, 0, 0, 0};
    for (int column = 0; column < columns; column += 64) {
      at[0] = gainAt[0] = column;
      v_f32_st_tnsr(at, out, v_f32_ld_tnsr_b(at, in) * scale * v_f32_ld_tnsr_b(gainAt, gains));
    }
  }
}
