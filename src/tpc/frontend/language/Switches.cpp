#include "tpc/frontend/language/Switches.h"

#include <algorithm>

namespace tw::tpc::frontend {

std::span<const SwitchField> switchFields() {
  using enum Op;
  using S = Switch;
  static const std::vector kLookups{Lookup, LookupC0, LookupC1C2};
  // clang-format off
  static const std::vector<SwitchField> fields{
      {"Integer add, sub and mac saturate", S::Saturate, 0, 1, {Add, Sub, Mac}, {{"SW_SAT", 1}}},
      {"add takes the carry", S::Carry, 1, 1, {Add}, {{"SW_CARRY", 1}}},
      {"sub negates its result, and mac its product", S::Neg, 1, 1, {Sub, Mac},
       {{"SW_NO_NEG", 0}, {"SW_NEG", 1}}},
      {"The half of a scalar 32-bit product", S::Upper32, 2, 1, {Mul},
       {{"SW_LOWER32", 0}, {"SW_UPPER32", 1}}},
      {"ash always saturates", {}, 0, 1, {Ash}, {}},
      {"ash and msac round half up", S::RoundHalfUp, 1, 1, {Ash, Msac}, {{"SW_RHU", 1}}},
      {"What msac scales", S::NormalizeC, 2, 1, {Msac},
       {{"SW_NORMALIZE_AB", 0}, {"SW_NORMALIZE_C", 1}}},
      {"cmp_eq and sel_eq test (a & b) == 0", S::MaskEqZero, 0, 1, {CmpEq, SelEq},
       {{"SW_MASK_EQ_ZERO", 1}}},
      {"The bit that popcnt counts and find_first finds", S::Set, 0, 1, {Popcnt, FindFirst},
       {{"SW_COUNT_ZEROS", 0}, {"SW_COUNT_ONES", 1}, {"SW_FIND_ZERO", 0}, {"SW_FIND_ONE", 1}}},
      {"Where find_first starts", S::StartMsb, 1, 1, {FindFirst}, {{"SW_LSB", 0}, {"SW_MSB", 1}}},
      {"How conversions and nearbyint round", S::Round, kRoundingShift, 3,
       {Convert, ConvertInt32, ConvertUint32, ConvertInt16, ConvertUint16, Nearbyint},
       {{"SW_RHNE", 0}, {"SW_RZ", 1}, {"SW_RU", 2}, {"SW_RD", 3}, {"SW_SR", 4}, {"SW_CSR", 5},
        {"SW_RHAZ", 6}}},
      {"The lane that a narrowing conversion writes", S::LaneSel, 0, 2, {Convert},
       {{"SW_LANE_0", 0}, {"SW_LANE_1", 1}, {"SW_LANE_2", 2}, {"SW_LANE_3", 3}}},
      {"A conversion of whole tuples keeps its lanes in order", {}, 24, 1, {}, {{"SW_LINEAR", 1}}},
      {"extract_exp leaves the bias in", S::Biased, 0, 1, {ExtractExp},
       {{"SW_BIASED", 1}, {"SW_SUBTRACT_BIAS", 1}}},
      {"The function of calc_fp_special", S::Function, 0, 3, {CalcFpSpecial},
       {{"SW_RECIP", 0}, {"SW_RSQRT", 1}, {"SW_SQRT", 2}, {"SW_LOG", 3}, {"SW_EXP", 4},
        {"SW_TANH", 5}, {"SW_DIV", 6}, {"SW_POW", 7}}},
      {"form_fp_num adds the bias", S::ExpAddBias, 8, 1, {FormFpNum}, {{"SW_ADD_BIAS", 1}}},
      {"form_fp_num clears the sign", S::ForceSign0, 9, 1, {FormFpNum}, {{"SW_FORCE_SIGN0", 1}}},
      {"form_fp_num sets the sign", S::ForceSign1, 10, 1, {FormFpNum}, {{"SW_FORCE_SIGN1", 1}}},
      {"form_fp_num takes the exponent from a low byte", S::ExpIsNum, 11, 1, {FormFpNum},
       {{"SW_EXP_IS_NUM", 1}}},
      {"form_fp_num takes the sign from bit 0", S::SignLsb, 12, 1, {FormFpNum},
       {{"SW_SIGN_LSB", 1}}},
      {"The table that get_lut_entry_and_interval_start serves", S::LutVariant, 13, 3,
       {GetLutEntry},
       {{"SW_LUT_TANH", 1}, {"SW_LUT_SQRT_RSQRT", 2}, {"SW_LUT_SIN_COS", 3}, {"SW_LUT_LOG", 4}}},
      {"The lanes of a lookup", S::LookupLane, 0, 3, kLookups,
       {{"SW_BV32", 0}, {"SW_BV16", 1}, {"SW_BV16_LOW", 2}, {"SW_BV16_HIGH", 3}, {"SW_BV8_0", 4},
        {"SW_BV8_1", 5}, {"SW_BV8_2", 6}, {"SW_BV8_3", 7}}, Arch::Goya},
      {"The lanes of a lookup", S::LookupLane, 0, 2, kLookups,
       {{"SW_BV32", 0}, {"SW_BV16", 1}, {"SW_BV8_0", 2}, {"SW_BV8_1", 3}}, Arch::Gaudi},
      {"A lookup takes the upper half", S::UpperHalf, 2, 1, kLookups, {{"SW_UPPER_HALF", 1}},
       Arch::Gaudi},
      {"The source group of pack and unpack", S::SourceGroup, 8, 1, {Pack, Unpack},
       {{"SW_GROUP_0", 0}, {"SW_GROUP_1", 1}, {"SW_GROUP_SOURCE", 1}}},
      {"The stride of pack and unpack", S::Stride4, 9, 1, {Pack, Unpack},
       {{"SW_STRIDE_2", 0}, {"SW_STRIDE_4", 1}, {"SW_ELEMENT_STRIDE", 1}}},
      {"The half of its group that unpack reads", S::GroupHalf, 10, 1, {Unpack},
       {{"SW_GROUP_HALF_0", 0}, {"SW_GROUP_HALF_1", 1}, {"SW_GROUP_HALF", 1}}},
      {"The groups that mov_group writes", S::GroupEnable, 0, 2, {MovGroup},
       {{"SW_GROUP0_EN", 1}, {"SW_GROUP1_EN", 2}}},
      {"The dual groups that mov_group writes", S::DualGroupEnable, 2, 4, {MovGroup},
       {{"SW_DUAL_GROUP0_EN", 1}, {"SW_DUAL_GROUP1_EN", 2}, {"SW_DUAL_GROUP2_EN", 4},
        {"SW_DUAL_GROUP3_EN", 8}}},
      {"mov_dual_group writes the lower group", S::WriteLower, 12, 1, {MovDualGroup},
       {{"SW_WR_LOWER_GROUP", 1}}},
      {"mov_dual_group writes the upper group", S::WriteUpper, 13, 1, {MovDualGroup},
       {{"SW_WR_UPPER_GROUP", 1}}},
      {"The groups that mov_dual_group_all writes", S::WriteEnables, 16, 8, {MovDualGroupAll},
       {{"SW_WR_LOWER_GROUP0", 1}, {"SW_WR_UPPER_GROUP0", 2}, {"SW_WR_LOWER_GROUP1", 4},
        {"SW_WR_UPPER_GROUP1", 8}, {"SW_WR_LOWER_GROUP2", 16}, {"SW_WR_UPPER_GROUP2", 32},
        {"SW_WR_LOWER_GROUP3", 64}, {"SW_WR_UPPER_GROUP3", 128}}},
      {"The space of ld_l and st_l", S::Mmio, 0, 1, {LdL, StL}, {{"SW_SLM", 0}, {"SW_MMIO", 1}}},
      {"st_tnsr stores the even lanes first", S::Pack, 2, 1, {StTnsr, StTnsrLow, StTnsrHigh},
       {{"SW_PACK", 1}}},
      {"How aso changes the semaphore", S::Decrement, 8, 1, {Aso}, {{"SW_INC", 0}, {"SW_DEC", 1}}},
      {"The pipe that aso waits for", S::VectorPipe, 9, 1, {Aso}, {{"SW_SPU", 0}, {"SW_VPU", 1}}},
      {"read_lfsr does not advance the register", {}, 0, 1, {}, {{"SW_READ_ONLY", 1}}},
      {"The word of a read-modify-write store: the type", {}, 0, 4, {},
       {{"RMW_DT_INT8", 0}, {"RMW_DT_INT16", 1}, {"RMW_DT_INT32", 2}, {"RMW_DT_UINT8", 3},
        {"RMW_DT_UINT16", 4}, {"RMW_DT_UINT32", 5}, {"RMW_DT_BF16", 6}, {"RMW_DT_FP32", 7}}},
      {"Its operation", {}, 4, 2, {},
       {{"RMW_OP_ADD", 0}, {"RMW_OP_SUB", 1}, {"RMW_OP_MIN", 2}, {"RMW_OP_MAX", 3}}},
      {"It is enabled", {}, 6, 1, {}, {{"RMW_SET", 1}}},
      {"It takes the tensor's type", {}, 7, 1, {}, {{"RMW_TNSR_DT", 1}}}};
  // clang-format on
  return fields;
}

uint32_t applySwitches(Arch arch, uint32_t word, Instruction& instruction) {
  for (const SwitchField& field : switchFields()) {
    const uint32_t bits = word & ((1U << field.width) - 1) << field.shift;
    if (bits == 0 || field.only.value_or(arch) != arch ||
        std::ranges::find(field.ops, instruction.op) == field.ops.end())
      continue;
    if (field.meaning)
      instruction.set(*field.meaning, bits >> field.shift);
    word ^= bits;
  }
  return word;
}

} // namespace tw::tpc::frontend
