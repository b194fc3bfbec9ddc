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

template <typename Cluster, typename T>
HWY_INLINE void widenFrom(const Cluster* source, unsigned lane, uint32_t count, double* values) {
#pragma clang loop vectorize(assume_safety) interleave_count(1) unroll(disable)
  for (uint32_t i = 0; i < count; ++i)
    values[i] = valueOf(fromBits<T>(source[i] >> (lane * kWidth<T>)));
}

inline void widen(Type type, const std::byte* source, unsigned lane, Clusters clusters,
                  double* values) {
  withType(type, [&]<typename T>(T) HWY_ATTR {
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

inline void narrow(Type type, std::byte* dest, unsigned lane, Clusters clusters,
                   const double* values) {
  withType(type, [&]<typename T>(T) HWY_ATTR {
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
inline double roundAtRandom(double value, uint32_t random, Type to, bool whole) {
  if (whole) {
    const double magnitude = std::trunc(std::abs(value));
    const bool up = std::abs(value) - magnitude > random * 0x1p-32;
    return std::copysign(magnitude + (up ? 1 : 0), value);
  }
  const Rounder rounder{uint64_t{random} << 32, uint64_t{random} << 32, 0};
  if (std::isnan(value))
    return value;
  return to == Type::F32 ? rounder.shorten<float>(value) : rounder.shorten<Bf16>(value);
}

inline std::pair<Type, Type> typesOf(const Instruction& instruction) {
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
  default:
    return {instruction.type, instruction.type};
  }
}

inline void convert(Core& core, const Step& step) {
  const Instruction& instruction = *step.instruction;
  const auto [from, to] = typesOf(instruction);
  const bool isVector = instruction.slot == Slot::Vpu;
  const uint32_t bytes = std::max(laneBytes(from), laneBytes(to));
  const Clusters clusters{bytes, isVector ? kVectorBytes / bytes : 1};
  const bool narrows = laneBytes(to) < bytes;
  const bool whole = !isFloat(to) || instruction.op == Op::Nearbyint;
  const Rounding rounding =
      instruction.rounding() == Rounding::Csr ? core.rounding : instruction.rounding();
  // Between f32 and bf16 on all lanes, register j of the pair goes with lane j of each cluster.
  const unsigned parts =
      instruction.has(Switch::AllLanes) && laneBytes(from) != laneBytes(to) ? 2 : 1;

  alignas(kDualGroupBytes) std::array<std::array<double, kVectorBytes>, 2> all;
  for (unsigned part = 0; part < parts; ++part) {
    double* values = all[part].data();
    widen(from, core.at(step.a + (narrows ? part * kVectorBytes : 0)), narrows ? 0 : part, clusters,
          values);
    if (instruction.b.present()) {
      const int8_t* shifts = core.at<int8_t>(step.b);
      for (uint32_t i = 0; i < clusters.count; ++i)
        values[i] *= std::bit_cast<double>(uint64_t(1023 + shifts[i * bytes]) << 52);
    }
    if (rounding == Rounding::Stochastic) {
      auto* states = core.at<uint32_t>(isVector ? file::kVectorLfsr : file::kScalarLfsr);
      for (uint32_t i = 0; i < clusters.count; ++i)
        values[i] = roundAtRandom(values[i], core.draw(states[i * bytes / 4]), to, whole);
    } else if (whole) {
      roundToWhole(rounding, values, clusters.count);
    } else if (to == Type::F32) {
      roundToPrecision<float>(Rounder::of(rounding), values, clusters.count);
    } else {
      roundToPrecision<Bf16>(Rounder::of(rounding), values, clusters.count);
    }
  }

  if (isVector && narrows && step.old != step.dest)
    std::memcpy(core.at(step.dest), core.at(step.old), kVectorBytes);
  const unsigned chosen = instruction.get(Switch::LaneSel) % (bytes / laneBytes(to));
  for (unsigned part = 0; part < parts; ++part)
    narrow(to, core.at(step.dest + (narrows ? 0 : part * kVectorBytes)),
           narrows && parts == 2 ? part : chosen, clusters, all[part].data());
}

} // namespace tw::tpc::sim::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
