// CONVERT, its relatives that shift, and NEARBYINT.
#include "tpc/isa/rows/Rows.h"

namespace tw::tpc::rows {
namespace {

using enum Rounding;
constexpr std::array kGoyaRounding{choice("rhne", NearestEven), choice("rne", NearestEven),
                                   choice("rd", Down, 1),       choice("ru", Up),
                                   choice("rz", Zero, 4),       choice("", Csr),
                                   choice("default", Csr)};
constexpr std::array kGoyaShiftRounding{choice("rhne", NearestEven), choice("rne", NearestEven),
                                        choice("rd", Down, 1), choice("ru", Up),
                                        choice("sr", Stochastic, 3)};
constexpr std::array kRounding{choice("rhne", NearestEven),
                               choice("rne", NearestEven),
                               choice("rz", Zero),
                               choice("ru", Up),
                               choice("rd", Down),
                               choice("sr", Stochastic),
                               choice("", Csr),
                               choice("default", Csr),
                               choice("rhaz", NearestAway),
                               choice("sr_rne", StochasticNearest),
                               choice("sr_rhne", StochasticNearest)};
constexpr auto kGaudiRounding = std::span(kRounding).first<9>();
constexpr auto kShiftRounding = std::span(kRounding).first<6>();

// The floats stand at the ends, so that each subset that a form needs is a run.
constexpr std::array kOlderTargets{choice("fp32", Type::F32),   choice("int32", Type::I32),
                                   choice("uint32", Type::U32), choice("int16", Type::I16),
                                   choice("uint16", Type::U16), choice("int8", Type::I8),
                                   choice("uint8", Type::U8),   choice("bf16", Type::BF16)};
// By width.
constexpr std::array kTargets{
    choice("fp32", Type::F32),      choice("int32", Type::I32),    choice("uint32", Type::U32),
    choice("bf16", Type::BF16),     choice("f16", Type::F16),      choice("int16", Type::I16),
    choice("uint16", Type::U16),    choice("int8", Type::I8),      choice("uint8", Type::U8),
    choice("f8_152", Type::F8_152), choice("f8_143", Type::F8_143)};
constexpr std::array kWholeTargets{choice("int32", Type::I32), choice("int16", Type::I16),
                                   choice("int8", Type::I8)};
// The vendor prints the first, although the result is an integer.
constexpr std::array kLongTargets{choice("fp32", Type::I32, 0), choice("int32", Type::I32, 0)};

constexpr std::array kWidths{choice("to_8", 0), choice("to_16", 1)};
constexpr std::array kAllLanes{choice("all_lanes", 1, 0)};
constexpr std::array kSingleLane{choice("single_lane", 0, 1)};
constexpr std::array kUnsaidSingleLane{choice("", 0, 1), choice("single_lane", 0, 1)};
constexpr std::array kFourTimes{choice("x4", 1)}, kConverts{choice("cnvrt", 1)};

constexpr SwitchForm rounding(Archs archs, std::span<const Choice> modes) {
  return only(archs, orElse(oneOf(Switch::Round, "rm", sw(0, 3), modes), Csr));
}
constexpr SwitchForm target(std::span<const Choice> types, Bits bits = inB(0, 4)) {
  return oneOf(Switch::TargetType, "target_type", bits, types, Style::KeyWord);
}
constexpr SwitchForm lanes(Bits bits, std::span<const Choice> words, Style style = Style::Word) {
  return oneOf(Switch::AllLanes, "num_lanes", bits, words, style);
}
constexpr SwitchForm kLane = field(Switch::LaneSel, "lane_sel", inB(4, 2), Style::KeyNonzero);

/// Goya and Gaudi convert one lane of each word, except between f32 and bf16.
void addOlderConverts(Rows& rows, Slot slot, const Operands& unary) {
  const bool isVector = slot == Slot::Vpu;
  const auto convert = [&](Archs archs, Types types, const Operands& operands, size_t firstTarget,
                           size_t targets, Switches switches = {}) {
    if (isVector)
      switches.insert(switches.begin(), kLane);
    switches.insert(switches.end(),
                    {target(std::span(kOlderTargets).subspan(firstTarget, targets)),
                     rounding(kGoya, kGoyaRounding), rounding(kGaudi, kGaudiRounding)});
    rows.add(slot, Op::Convert, "convert", 22, types, operands, switches).only(archs);
  };
  convert(kGoya, kNumbers, unary, 0, 7);
  convert(kGaudi, isVector ? kIntegers : kNumbers, unary, 0, 8);
  if (!isVector)
    return;
  const SwitchForm all = orElse(lanes(inB(6), kAllLanes), 1);
  convert(kGaudi, kF32, unary, 0, 7);
  convert(kGaudi, kF32, unary, 7, 1, {lanes(inB(6), kSingleLane, Style::Silent)});
  convert(kGaudi, kF32, {dest(kV), loose(a(kV), 2)}, 7, 1, {needed(all)});
  convert(kGaudi, kBf16, {loose(dest(kV), 2), a(kAnyV)}, 0, 1, {all});
  convert(kGaudi, kBf16, unary, 1, 7);
}

void addConverts(Rows& rows, Slot slot, const Operands& unary) {
  const auto convert = [&](Types types, const Operands& operands, std::span<const Choice> targets,
                           Switches switches, const Switches& last = {}) {
    switches.insert(switches.end(), {target(targets), rounding(kSinceGaudi2, kRounding)});
    switches.insert(switches.end(), last.begin(), last.end());
    switches.push_back(flag(Switch::Clip, "clip_fp", sw(4)));
    rows.add(slot, Op::Convert, "convert", 22, types, operands, switches).only(kSinceGaudi2);
  };
  if (slot == Slot::Spu) {
    convert(kNumbers | kNibbles, unary, kTargets, {});
    rows.add(slot, Op::Convert, "convert", 22, {Type::I64}, {dest(kS), a(kS), b(kS)},
             {orElse(target(kLongTargets, {}), Type::I32),
              oneOf(Switch::Round, "rm", {}, kShiftRounding.first(2))});
    return;
  }
  const auto tuples = [](unsigned results, unsigned sources) {
    return Operands{loose(dest(kV), results), loose(a(kAnyV), sources)};
  };
  const std::span<const Choice> targets = kTargets;
  convert(kInt32s, tuples(2, 2), targets.first(1),
          {needed(oneOf(Switch::X2, "x2", inB(7), kTwice))});
  convert(kInt32s, tuples(4, 4), targets.first(1), {},
          {needed(oneOf(Switch::X4, "x4", sw(3), kFourTimes))});
  convert(kNumbers | kNibbles, unary, targets, {kLane, lanes(inB(6), kUnsaidSingleLane)});
  const Types bytes = kInt8s | kByteFloats, words = kInt32s | kF32;
  for (const auto& [from, types] :
       {std::pair{32U, words}, {16U, kNumbers - words - bytes}, {8U, bytes}, {4U, kNibbles}})
    for (const auto& [to, choices] :
         {std::pair{32U, targets.first(3)}, {16U, targets.subspan(3, 4)}, {8U, targets.last(4)}})
      if (from != 4 || to == 8)
        convert(types, tuples(std::max(to / from, 1U), std::max(from / to, 1U)), choices,
                {needed(lanes(inB(6), kAllLanes))});
}

void addShiftingConverts(Rows& rows, Slot slot, const Operands& binary) {
  const bool isVector = slot == Slot::Vpu;
  const SwitchForm lane = field(Switch::LaneSel, "lane_sel", sw(0, 2), Style::KeyDecimal);
  for (const auto& [name, bits] : {std::pair{Named{Op::ConvertInt32, "convert_int32", 23}, 32},
                                   {{Op::ConvertUint32, "convert_uint32", 24}, 32},
                                   {{Op::ConvertInt16, "convert_int16", 4}, 16},
                                   {{Op::ConvertUint16, "convert_uint16", 28}, 16},
                                   {{Op::ConvertInt8, "convert_int8", 53}, 8},
                                   {{Op::ConvertUint8, "convert_uint8", 54}, 8}}) {
    // The type field holds the rounding, and above it the width of the result.
    const auto add = [&](Archs archs, const OperandForm& source, Switches switches,
                         std::span<const Choice> widths = kWidths) {
      const uint8_t width = archs == kGoya ? 2 : 3;
      switches.push_back(
          oneOf(Switch::Round, "rm", {Field::Type, 0, width},
                archs == kGoya ? std::span<const Choice>(kGoyaShiftRounding) : kShiftRounding));
      if (bits == 32)
        switches.push_back(oneOf(Switch::To16, "to", {Field::Type, width, 1}, widths));
      rows.add(slot, name.op, name.mnemonic, name.opcode, kUntyped, {binary[0], source, binary[2]},
               switches)
          .only(archs);
    };
    if (bits == 8) {
      add(kSinceGaudi2, isVector ? tuple(a(kV), 2) : binary[1], {});
    } else if (!isVector) {
      add(kGoya, binary[1], {});
      add(kSinceGaudi, binary[1], {});
    } else {
      add(kGoya, binary[1], {lane});
      add(kGaudi, binary[1], {lane});
      // Gaudi3 narrows 16 bits one lane at a time.
      const Archs whole = bits == 32 ? kSinceGaudi2 : kGaudi2;
      add(kGaudi2, binary[1], {lane, lanes(sw(2), kSingleLane)});
      add(kGaudi3, binary[1], {lane, lanes(sw(2), kSingleLane, Style::Silent)});
      const SwitchForm all = needed(lanes(sw(2), kAllLanes));
      add(whole, loose(a(kV), bits / 8), {all}, std::span(kWidths).first(1));
      if (bits == 32)
        add(whole, loose(a(kV), 2), {all}, std::span(kWidths).last(1));
    }
  }
}

} // namespace

void addConversions(Rows& rows, Slot slot) {
  const bool isVector = slot == Slot::Vpu;
  const Kinds value = isVector ? kV : kS, source = isVector ? kAnyV : kAnyS;
  const Operands unary{dest(value), a(source)};
  const auto nearest = [&](const Operands& operands, Switches switches, Types types = kFloats) {
    switches.insert(switches.end(),
                    {rounding(kGoya, kGoyaRounding), rounding(kSinceGaudi, kGaudiRounding)});
    return rows.add(slot, Op::Nearbyint, "nearbyint", 27, types, operands, switches);
  };
  nearest(unary, {}).only(isVector ? kBeforeGaudi2 : kEveryArch);
  if (isVector) {
    const SwitchForm whole = orElse(target(kWholeTargets), Type::I32);
    nearest({dest(kV, 2), a(source)},
            {needed(oneOf(Switch::AlsoConverts, "cnvrt", sw(4), kConverts)), whole})
        .only(kSinceGaudi2);
    nearest(unary, {whole}, kWideFloats).only(kSinceGaudi2);
    nearest(unary, {}, kByteFloats).only(kSinceGaudi2);
  }
  addOlderConverts(rows, slot, unary);
  addConverts(rows, slot, unary);
  addShiftingConverts(rows, slot, {dest(value), a(source), b(source | kScalar)});
}

} // namespace tw::tpc::rows
