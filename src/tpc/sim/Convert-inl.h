// CONVERT, CONVERT_[U]INT* and NEARBYINT, for both units. A double holds every lane of every type
// exactly, so each of them is: widen to doubles, perhaps scale, round, and narrow.
//
// Lanes of different widths meet in clusters as wide as the wider one. A narrow lane is a shifted
// part of its cluster, which keeps every loop contiguous.

#if defined(TW_TPC_SIM_CONVERT_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef TW_TPC_SIM_CONVERT_INL_H
#undef TW_TPC_SIM_CONVERT_INL_H
#else
#define TW_TPC_SIM_CONVERT_INL_H
#endif

HWY_BEFORE_NAMESPACE();
namespace tw::tpc::sim::HWY_NAMESPACE {

/// The lanes that take part: one in each of `count` clusters.
struct Clusters {
  uint32_t bytes;
  uint32_t count;
};

using Doubles = std::array<double, kVectorBytes>;

struct LaneFormat {
  Type type;
  int floatBias = kResetFloatBias;

  /// Whether C++ has no type for it.
  bool isForeign() const { return kSmallFloats.has(type) || kNibbles.has(type); }
};

/// Calls `visit` with a value of the unsigned type of the clusters.
template <typename Visitor>
HWY_INLINE void withClusters(Clusters clusters, Visitor visit) {
  if (clusters.bytes == 4)
    visit(uint32_t{});
  else if (clusters.bytes == 2)
    visit(uint16_t{});
  else
    visit(uint8_t{});
}

inline void widenForeign(LaneFormat lanes, const std::byte* source, unsigned lane,
                         Clusters clusters, double* values) {
  const FloatFormat format = FloatFormat::of(lanes.type, lanes.floatBias);
  const unsigned shift = lane * laneBits(lanes.type);
  const int sign = isSigned(lanes.type) ? 8 : 0;
  withClusters(clusters, [&]<typename Cluster>(Cluster) HWY_ATTR {
    const auto* from = reinterpret_cast<const Cluster*>(source);
    if (kNibbles.has(lanes.type)) {
      for (uint32_t i = 0; i < clusters.count; ++i)
        values[i] = (static_cast<int>(from[i] >> shift & 15) ^ sign) - sign;
      return;
    }
#pragma clang loop interleave_count(1) unroll(disable)
    for (uint32_t i = 0; i < clusters.count; ++i)
      values[i] = format.decode(from[i] >> shift);
  });
}

/// A float is rounded here, and four-bit integers come whole.
inline void narrowForeign(LaneFormat lanes, Rounding rounding, std::byte* dest, unsigned lane,
                          Clusters clusters, const double* values) {
  const FloatFormat format = FloatFormat::of(lanes.type, lanes.floatBias);
  std::array<uint32_t, kVectorBytes> bits;
  if (const double least = isSigned(lanes.type) ? -8 : 0; kNibbles.has(lanes.type)) {
    for (uint32_t i = 0; i < clusters.count; ++i)
      bits[i] = static_cast<int>(std::clamp(values[i], least, least + 15));
  } else {
#pragma clang loop interleave_count(1) unroll(disable)
    for (uint32_t i = 0; i < clusters.count; ++i)
      bits[i] = format.encode(values[i], rounding);
  }
  if (clusters.count == 1) {
    *reinterpret_cast<uint32_t*>(dest) = bits[0];
    return;
  }
  const unsigned shift = lane * laneBits(lanes.type);
  const uint32_t mask = ((1U << laneBits(lanes.type)) - 1) << shift;
  withClusters(clusters, [&]<typename Cluster>(Cluster) HWY_ATTR {
    auto* to = reinterpret_cast<Cluster*>(dest);
    for (uint32_t i = 0; i < clusters.count; ++i)
      to[i] = (to[i] & ~mask) | (bits[i] << shift & mask);
  });
}

template <typename Cluster, typename T>
HWY_INLINE void widenFrom(const Cluster* source, unsigned lane, uint32_t count, double* values) {
#pragma clang loop vectorize(assume_safety) interleave_count(1) unroll(disable)
  for (uint32_t i = 0; i < count; ++i)
    values[i] = valueOf(fromBits<T>(source[i] >> (lane * kWidth<T>)));
}

inline void widen(LaneFormat lanes, const std::byte* source, unsigned lane, Clusters clusters,
                  double* values) {
  if (lanes.isForeign())
    return widenForeign(lanes, source, lane, clusters, values);
  withType(lanes.type, [&]<typename T>(T) HWY_ATTR {
    if (clusters.bytes == 4)
      widenFrom<uint32_t, T>(reinterpret_cast<const uint32_t*>(source), lane, clusters.count,
                             values);
    else if (clusters.bytes == sizeof(T))
      widenFrom<Bits<T>, T>(reinterpret_cast<const Bits<T>*>(source), 0, clusters.count, values);
    else if constexpr (sizeof(T) == 1)
      widenFrom<uint16_t, T>(reinterpret_cast<const uint16_t*>(source), lane, clusters.count,
                             values);
  });
}

/// `value` is whole if T is an integer, and has no more precision than T if not.
template <typename T>
HWY_INLINE uint32_t narrowLane(double value) {
  if constexpr (Float<T>) {
    // The host's conversion might round a magnitude of 2^128 down.
    const double ranged = std::abs(value) >= 0x1p128 ? value * HUGE_VAL : value;
    return std::isnan(value) ? kNanBits<T> : bitsOf(static_cast<float>(ranged)) >> (32 - kWidth<T>);
  } else {
    return bitsOf(saturated<T>(std::isnan(value) ? 0.0 : value));
  }
}

template <typename Cluster, typename T>
HWY_INLINE void narrowInto(Cluster* dest, unsigned lane, uint32_t count, const double* values) {
  const unsigned shift = lane * kWidth<T>;
  const uint32_t kept = ~(uint32_t{std::numeric_limits<Bits<T>>::max()} << shift);
#pragma clang loop vectorize(assume_safety) interleave_count(1) unroll(disable)
  for (uint32_t i = 0; i < count; ++i)
    dest[i] = (dest[i] & kept) | narrowLane<T>(values[i]) << shift;
}

inline void narrow(LaneFormat lanes, Rounding rounding, std::byte* dest, unsigned lane,
                   Clusters clusters, const double* values) {
  if (lanes.isForeign())
    return narrowForeign(lanes, rounding, dest, lane, clusters, values);
  withType(lanes.type, [&]<typename T>(T) HWY_ATTR {
    if (clusters.count == 1)
      *reinterpret_cast<uint32_t*>(dest) = wordOf(fromBits<T>(narrowLane<T>(*values)));
    else if (clusters.bytes == 4)
      narrowInto<uint32_t, T>(reinterpret_cast<uint32_t*>(dest), lane, clusters.count, values);
    else if (clusters.bytes == sizeof(T))
      narrowInto<Bits<T>, T>(reinterpret_cast<Bits<T>*>(dest), 0, clusters.count, values);
    else if constexpr (sizeof(T) == 1)
      narrowInto<uint16_t, T>(reinterpret_cast<uint16_t*>(dest), lane, clusters.count, values);
  });
}

template <typename Function>
HWY_INLINE void change(double* values, uint32_t count, Function function) {
#pragma clang loop interleave_count(1) unroll(disable)
  for (uint32_t i = 0; i < count; ++i)
    values[i] = function(values[i]);
}

inline void roundToWhole(Rounding rounding, double* values, uint32_t count) {
  switch (rounding) {
  case Rounding::Zero:
    return change(values, count, [](double x) HWY_ATTR { return std::trunc(x); });
  case Rounding::Up:
    return change(values, count, [](double x) HWY_ATTR { return std::ceil(x); });
  case Rounding::Down:
    return change(values, count, [](double x) HWY_ATTR { return std::floor(x); });
  case Rounding::NearestAway:
    return change(values, count, [](double x) HWY_ATTR { return std::round(x); });
  default:
    return change(values, count, [](double x) HWY_ATTR { return __builtin_roundeven(x); });
  }
}

template <Float T>
HWY_INLINE void roundToPrecision(Rounder rounder, double* values, uint32_t count) {
  change(values, count,
         [=](double x) HWY_ATTR { return std::isnan(x) ? x : rounder.shorten<T>(x); });
}

/// The magnitude goes up with the probability of the fraction that is cut off.
inline double roundAtRandom(double value, uint32_t random, LaneFormat to, Rounding mode,
                            bool whole) {
  if (whole) {
    const double magnitude = std::trunc(std::abs(value));
    const bool up = std::abs(value) - magnitude > random * 0x1p-32;
    return std::copysign(magnitude + (up ? 1 : 0), value);
  }
  if (const FloatFormat format = FloatFormat::of(to.type, to.floatBias); to.isForeign())
    return format.decode(format.encode(value, mode, random));
  const Rounder rounder{uint64_t{random} << 32, uint64_t{random} << 32, 0};
  if (std::isnan(value))
    return value;
  return to.type == Type::F32 ? rounder.shorten<float>(value) : rounder.shorten<Bf16>(value);
}

inline std::pair<Type, Type> typesOf(const Instruction& instruction, bool givesInteger) {
  const bool to16 = instruction.has(Switch::To16);
  switch (instruction.op) {
  case Op::Convert:
    return {instruction.type, instruction.targetType()};
  case Op::ConvertInt32:
    return {Type::I32, to16 ? Type::I16 : Type::I8};
  case Op::ConvertUint32:
    return {Type::U32, to16 ? Type::U16 : Type::U8};
  case Op::ConvertInt16:
    return {Type::I16, Type::I8};
  case Op::ConvertUint16:
    return {Type::U16, Type::U8};
  case Op::ConvertInt8:
    return {Type::I8, Type::I4};
  case Op::ConvertUint8:
    return {Type::U8, Type::U4};
  default:
    return {instruction.type, givesInteger ? instruction.targetType() : instruction.type};
  }
}

inline void convert(Core& core, const Step& step) {
  const Instruction& instruction = *step.instruction;
  const auto [from, to] = typesOf(instruction, step.mode == 1);
  const LaneFormat result{to, core.floatBias};
  const bool isVector = instruction.slot == Slot::Vpu;
  const uint32_t bytes = std::max(laneBytes(from), laneBytes(to));
  const Clusters clusters{bytes, isVector ? kVectorBytes / bytes : 1};
  const bool narrows = laneBits(to) < laneBits(from);
  const bool whole = !isFloat(to) || instruction.op == Op::Nearbyint;
  const Rounding rounding =
      instruction.rounding() == Rounding::Csr ? core.rounding : instruction.rounding();
  // On all lanes, register j of the tuple goes with lane j of each cluster. With x2 and x4, both
  // sides are tuples.
  const unsigned parts = std::max(instruction.dest.count, instruction.a.count) /
                         (instruction.has(Switch::AlsoConverts) ? 2 : 1);
  const bool fromTuple = instruction.a.count > 1, toTuple = !narrows && parts > 1;

  alignas(kDualGroupBytes) std::array<Doubles, 4> all;
  for (unsigned part = 0; part < parts; ++part) {
    double* values = all[part].data();
    widen({from, core.floatBias}, core.at(step.a + (fromTuple ? part * kVectorBytes : 0)),
          fromTuple ? 0 : part, clusters, values);
    if (instruction.b.present()) {
      const int8_t* shifts = core.at<int8_t>(step.b) + part * laneBits(to) / 8 * !kNibbles.has(to);
      for (uint32_t i = 0; i < clusters.count; ++i)
        values[i] *= std::bit_cast<double>(uint64_t(1023 + shifts[i * bytes]) << 52);
    }
    if (isRandom(rounding)) {
      auto* states = core.at<uint32_t>(isVector ? file::kVectorLfsr : file::kScalarLfsr);
      for (uint32_t i = 0; i < clusters.count; ++i)
        values[i] =
            roundAtRandom(values[i], core.draw(states[i * bytes / 4]), result, rounding, whole);
    } else if (whole) {
      roundToWhole(rounding, values, clusters.count);
    } else if (to == Type::F32) {
      roundToPrecision<float>(Rounder::of(rounding), values, clusters.count);
    } else if (to == Type::BF16) {
      roundToPrecision<Bf16>(Rounder::of(rounding), values, clusters.count);
    }
    if (const FloatFormat format = FloatFormat::of(to, core.floatBias);
        instruction.has(Switch::Clip) && isFloat(to))
      change(values, clusters.count,
             [most = format.decode(format.infinity() - 1)](double x)
                 HWY_ATTR { return std::clamp(x, -most, most); });
  }

  if (isVector && narrows && step.old != step.dest)
    std::memcpy(core.at(step.dest), core.at(step.old), kVectorBytes);
  const unsigned chosen = instruction.get(Switch::LaneSel) % (8 * bytes / laneBits(to));
  for (unsigned part = 0; part < parts; ++part)
    narrow(result, rounding, core.at(step.dest + (toTuple ? part * kVectorBytes : 0)),
           narrows && parts > 1 ? part : chosen, clusters, all[part].data());
}

} // namespace tw::tpc::sim::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
