// Expands 4-bit weights to bfloat16 on Gaudi2: weight = (code - zero_point) * scale.
//
// A row is cut into blocks of 256 weights, each with one scale. Byte k of a block's 128 holds weight
// k in its low half, and weight k + 128 in its high half. Index space: (blocks across, rows).
void main(tensor codes, tensor scales, tensor weights, int zero_point) {
  const int5 first = get_index_space_offset(), end = first + get_index_space_size();
  const short128 zero = (short)zero_point;
  for (int block = first[0]; block < end[0]; block++) {
    for (int row = first[1]; row < end[1]; row++) {
      const int5 codes_at = {128 * block, row}, scale_at = {block, row};
      const int5 low_at = {256 * block, row}, high_at = {256 * block + 128, row};
      // An unpacking load puts each of 128 bytes into a 16-bit lane.
      const short128 pairs =
          (short128)v_u8_ld_tnsr_b(codes_at, codes, SW_UNPACK | SW_UNPCK_8_TO_16);
      const bfloat128 scale = v_bf16_ld_g(gen_addr(scale_at, scales));
      const short128 low = pairs & 15, high = (pairs >> 4) & 15;
      v_bf16_st_tnsr(low_at, weights, v_convert_i16_to_bf16_b(low - zero) * scale);
      v_bf16_st_tnsr(high_at, weights, v_convert_i16_to_bf16_b(high - zero) * scale);
    }
  }
}
