// The older names for the values of switches, and the numbers of the lookup tables. Kernels shift
// a value into place themselves, as in `e_group_1 << 8`.
// clang-format off
#pragma once

typedef enum { e_normalize_ab, e_normalize_c } e_abc_int_norm_sel;
typedef enum { e_access_slm, e_access_mmio } e_access_type;
typedef enum { e_aso_prefetch, e_aso_commit } e_aso_access_type;
typedef enum { e_aso_increment, e_aso_decrement } e_aso_op;
typedef enum { e_compare_bit_0, e_compare_bit_1 } e_compare_value;
typedef enum { e_count_zeros, e_count_ones } e_count_type;
typedef enum { e_every_second_element, e_every_forth_element } e_element_stride;
typedef enum { e_fp_nan, e_fp_pos_inf, e_fp_neg_inf, e_fp_negative, e_fp_zero, e_fp_positive,
  e_fp_denormalized } e_fp_special_values;
typedef enum { e_func_variant_default, e_func_variant_tanh, e_func_variant_sqrt_rsqrt,
  e_func_variant_sin_cos } e_func_variant;
typedef enum { e_lower_half_group, e_higher_half_group } e_group_half;
typedef enum { e_group_0, e_group_1 } e_group_source;
typedef enum { e_bits_0_31, e_bits_32_63, e_bits_64_95, e_bits_96_127, e_bits_128_159,
  e_bits_160_191, e_bits_192_223, e_bits_224_255, e_standard_mov } e_mov_flavor;
typedef enum { e_mul_default, e_doube_and_round } e_mul_behavior;
typedef enum { e_no_negation, e_with_negation } e_negation;
typedef enum { e_prefetch_l1, e_prefetch_l2, e_prefetch_l3 = 3 } e_prefetch_level;
typedef enum { e_return_lower_32, e_return_upper_32 } e_return_bits;
typedef enum { e_round_half_ne, e_round_zero, e_round_up, e_round_down, e_round_stochastic,
  e_round_half_az = 6 } e_round_mode;
typedef enum { e_no_saturation, e_saturate } e_saturation;
typedef enum { e_start_from_lsb, e_start_from_msb } e_search_dir;

#ifdef __goya__
typedef enum { e_fp32_tanh, e_fp32_rsqrt, e_fp32_log2, e_fp32_sqrt = 16, e_fp32_rcp, e_fp32_sin_cos,
  e_fp32_pow2_128, e_fp16_tanh_128, e_i16_tanh_128, e_i16_sigmoid_128, e_i16_exp_nep_128,
  e_i16_rcp_128, e_i8_tanh_linear_128, e_i8_sigmoid_linear_128, e_i8_exp_linear_128, e_i8_tanh_128,
  e_fp32_pow2 = 32, e_fp16_tanh, e_i16_tanh, e_i16_sigmoid, e_i16_exp_nep, e_i16_rcp,
  e_i8_tanh_linear, e_i8_sigmoid_linear, e_i8_exp_linear, e_i16_gelu_minus_relu, e_fp16_rsqrt = 48,
  e_fp16_log2, e_fp16_sqrt, e_fp16_rcp, e_fp16_sin_cos, e_fp16_pow2, e_i8_tanh } e_function_id;
typedef enum { e_lookup_fp32, e_lookup_reserved, e_lookup_fp16_low, e_lookup_fp16_high,
  e_lookup_int8_0, e_lookup_int8_1, e_lookup_int8_2, e_lookup_int8_3 } e_lookup_data_type;
#else
typedef enum { e_fp_recip, e_fp_rsqrt, e_fp_sqrt, e_fp_log, e_fp_exp, e_fp_tanh, e_fp_div, e_fp_pow
  } e_calc_fp_special;
typedef enum { e_fp32_tanh, e_fp32_rsqrt, e_fp32_log2, e_i8_sqrt, e_u16_sqrt, e_u32_power4,
  e_i8_sqrt_c0, e_u16_sqrt_c0, e_fp32_sqrt = 128, e_fp32_rcp, e_fp32_sin_cos, e_bf16_rcp_scalar_m7,
  e_bf16_sin_cos_scalar_m7, e_bf16_sin_cos_linear_m6, e_bf16_sin_cos_poly2_m6_c2c1,
  e_bf16_sin_cos_poly2_m6_c0, e_bf16_log2_linear_interleaved_m5, e_fp32_pow2 = 256, e_bf16_tanh,
  e_i16_tanh, e_i16_sigmoid, e_i16_exp_neg, e_i16_rcp, e_i8_tanh_linear, e_i8_sigmoid_linear,
  e_i8_exp_linear, e_bf16_tanh_c0, e_i16_tanh_c0, e_i16_sigmoid_c0, e_i16_exp_neg_c0, e_i16_rcp_c0,
  e_i8_tanh_linear_c0, e_i8_sigmoid_linear_c0, e_i8_exp_linear_c0, e_bf16_tanh_linear_m4,
  e_bf16_tanh_poly2_m4_c2c1, e_bf16_tanh_poly2_m4_c0, e_bf16_sqrt_scalar_m6, e_bf16_log2_linear_m5,
  e_bf16_sin_cos_linear_m5, e_bf16_sin_cos_poly_m5_c2c1, e_bf16_sin_cos_poly2_m5_co,
  e_bf16_rcp_m7_c0 = 288, e_bf16_rsqrt = 384, e_bf16_log2, e_bf16_sqrt,
  e_f16_sqrt_poly_m2_c2c1 = 386, e_bf16_rcp, e_bf16_sin_cos, e_bf16_pow2, e_i8_tanh,
  e_bf16_rsqrt_c0, e_bf16_log2_c0, e_bf16_sqrt_c0, e_f16_sqrt_poly_m2_c0 = 393, e_bf16_rcp_c0,
  e_bf16_sin_cos_c0, e_bf16_pow2_c0, e_i8_tanh_c0, e_bf16_rcp_scalar, e_f16_rcp_poly_m3_c2c1 = 398,
  e_bf16_rcp_linear_m2, e_bf16_rcp_linear_m3, e_bf16_rcp_linear_m4, e_bf16_rcp_poly_m2_c2c1,
  e_bf16_rcp_poly_m3_c2c1, e_bf16_rcp_poly_m4_c2c1, e_bf16_rcp_poly_m2_c0, e_bf16_rcp_poly_m3_c0,
  e_bf16_rcp_poly_m4_c0, e_f16_rcp_poly_m3_c0, e_bf16_sqrt_linear_m2, e_bf16_sqrt_linear_m3,
  e_bf16_sqrt_linear_m4, e_bf16_sqrt_poly2_m2_c2c1, e_bf16_sqrt_poly2_m3_c2c1,
  e_bf16_sqrt_poly2_m4_c2c1, e_bf16_sqrt_poly2_m2_c0, e_bf16_sqrt_poly2_m3_c0,
  e_bf16_sqrt_poly2_m4_c0, e_bf16_tanh_linear_m2, e_bf16_tanh_linear_m3,
  e_bf16_tanh_poly2_m2_c2c1 = 421, e_bf16_tanh_poly2_m3_c2c1, e_bf16_tanh_poly2_m2_c0 = 424,
  e_bf16_tanh_poly2_m3_c0, e_bf16_log2ml_linear_m4, e_bf16_sin_cos_linear_m2,
  e_bf16_sin_cos_linear_m3, e_bf16_sin_cos_linear_m4, e_bf16_sin_cos_poly2_m2_c2c1,
  e_bf16_sin_cos_poly2_m2_c0, e_bf16_sin_cos_poly2_m3_c2c1, e_bf16_sin_cos_poly2_m3_c0,
  e_bf16_sin_cos_poly2_m4_c2c1, e_bf16_sin_cos_poly2_m4_c0, e_f16_rsqrt_poly_m3_c2c1 = 440,
  e_f16_rsqrt_poly_m3_c0, e_f16_pow2_poly_m2_c2c1 = 444, e_f16_pow2_poly_m2_c0 } e_function_id;
typedef enum { e_lookup_fp32, e_lookup_bv16 } e_lookup_data_type;
typedef enum { e_rmw_int8, e_rmw_int16, e_rmw_int32, e_rmw_uint8, e_rmw_uint16, e_rmw_uint32,
  e_rmw_bf16, e_rmw_fp32 } e_rmw_datatype;
typedef enum { e_rmw_add, e_rmw_sub, e_rmw_min, e_rmw_max } e_rmw_op;
typedef enum { e_rmw_plain, e_rmw_atomic } e_rmw_set;
typedef enum { e_tnsr_dt_srf, e_tnsr_dt_desc } e_tnsr_dt_location;
#endif
