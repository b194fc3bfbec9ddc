// The instructions from which special functions are built.

#include "support/Text.h"
#include "tpc/isa/Floats.h"
#include "tpc/sim/Core.h"
#include "tpc/sim/Handlers.h"
#include "tpc/sim/Tables.h"

#include <cstring>
#include <optional>

namespace tw::tpc::sim {
namespace {

constexpr uint32_t kClasses = 10;

/// Enough members of an FCLASS class to show whether a function is constant on it. Subnormals
/// count as zeros.
std::vector<float> membersOf(uint32_t fclass) {
  if (fclass >= 8)
    return {NAN};
  const uint32_t rank = fclass < 4 ? 3 - fclass : fclass - 4;
  std::vector<float> members{rank == 3 ? INFINITY : 0.0F};
  if (rank == 2)
    members = {0.5F, 2.0F, 3.0F};
  for (float& member : members)
    member = fclass < 4 ? -member : member;
  return members;
}

float evaluate(FpFunction function, float x, float y) {
  switch (function) {
  case FpFunction::Recip:
    return 1 / x;
  case FpFunction::Rsqrt:
    return 1 / std::sqrt(x);
  case FpFunction::Sqrt:
    return std::sqrt(x);
  case FpFunction::Log:
    return std::log(x);
  case FpFunction::Exp:
    return std::exp(x);
  case FpFunction::Tanh:
    return std::tanh(x);
  case FpFunction::Div:
    return x / y;
  default:
    return std::pow(x, y);
  }
}

/// For each pair of classes, the bits of the IEEE result if the classes alone fix it.
using FixedResults = std::array<std::array<std::optional<uint32_t>, kClasses>, kClasses>;

FixedResults fixedResultsOf(FpFunction function) {
  FixedResults fixed;
  for (uint32_t first = 0; first < kClasses; ++first) {
    for (uint32_t second = 0; second < kClasses; ++second) {
      std::vector<uint32_t> results;
      for (const float x : membersOf(first))
        for (const float y : membersOf(second))
          results.push_back(bitsOf(rounded<float>(evaluate(function, x, y), {})));
      if (std::ranges::adjacent_find(results, std::not_equal_to()) == results.end())
        fixed[first][second] = results.front();
    }
  }
  return fixed;
}

template <typename T>
void findIntervals(Core& core, const Step& step, const FloatFormat& format) {
  constexpr uint32_t kLanes = kVectorBytes / sizeof(T);
  const auto variant = static_cast<LutVariant>(step.instruction->get(Switch::LutVariant));
  const uint32_t shift = std::min<uint32_t>(step.instruction->b.value, format.mantissaBits);
  const uint32_t kept = format.mantissaBits - shift;
  const double intervals = 1U << kept;
  std::array<T, 2 * kLanes> result;
  for (uint32_t i = 0; i < kLanes; ++i) {
    const T x = core.at<T>(step.a)[i];
    const int exponent = static_cast<int>(format.exponentField(x)) - format.bias;
    if (exponent < 0 && (variant == LutVariant::Tanh || variant == LutVariant::SinCos)) {
      result[i] = static_cast<uint32_t>(std::abs(format.decode(x)) * intervals);
      result[kLanes + i] =
          format.encode(result[i] / intervals, Rounding::Zero) | (x & format.signBit());
      continue;
    }
    uint32_t piece = 0;
    if (variant == LutVariant::SqrtRsqrt)
      piece = exponent & 1;
    else if (variant == LutVariant::Log)
      piece = exponent != 0;
    else if (variant != LutVariant::None)
      piece = exponent + 1;
    result[i] = piece << kept | ((x >> shift) & ((1U << kept) - 1));
    result[kLanes + i] = x >> shift << shift;
  }
  std::memcpy(core.at(step.dest), result.data(), sizeof(result));
}

/// The bytes from the start of a table on.
std::span<const std::byte> tableOf(const Core& core, const Step& step) {
  if (step.instruction->b.isImm())
    return {findTable(core.arch, step.instruction->b.value), coefficientOffset(2 * kTableIndices)};
  // The low bits choose one of four bases, and the rest counts pairs of lines from there.
  constexpr uint64_t kTableBytes = 256;
  const uint32_t function = core.word(step.b), size = 3 - function % 4;
  const uint32_t base = core.generation.mmio.userTables + 8 * size;
  const auto [array, start] =
      core.locate(uint64_t{core.readMmio(base + file::kWord)} << 32 | core.readMmio(base));
  if (!array)
    throw Fault{&step,
                concat("reads a user's table of ", 32 << size,
                       " entries, and no base address is set for those"),
                concat("call set_lut_", 32 << size, "(tensor) first")};
  const uint64_t offset = std::min(start + function / 4 * kTableBytes, array->bytes());
  return {array->data + offset, array->bytes() - offset};
}

/// Fills lanes `first`, `first + every`... of one register or two from the bytes at `place(index)`,
/// the second register's `apart` bytes after the first's.
template <typename T, typename Place>
void gather(Core& core, const Step& step, uint32_t first, uint32_t every, uint32_t apart,
            Place place) {
  constexpr uint32_t kLanes = kVectorBytes / sizeof(T);
  const Instruction& instruction = *step.instruction;
  const std::span<const std::byte> table = tableOf(core, step);
  if (instruction.dest.count == 1)
    apart = 0;
  const uint32_t skipped = instruction.has(Switch::UpperHalf) ? 32 : 0;
  const uint32_t bytes = instruction.dest.count * kVectorBytes;
  std::array<T, 2 * kLanes> result;
  std::memcpy(result.data(), core.at(step.old), bytes);
  for (uint32_t i = first; i < kLanes; i += every) {
    const uint32_t index = core.at<T>(step.a)[i] % kTableIndices + skipped;
    if (place(index) + apart + sizeof(T) > table.size())
      throw Fault{&step, concat("looks up entry ", index, " of the user's table ",
                                core.word(step.b) / 4, ", beyond the end of its tensor")};
    const std::byte* entry = &table[place(index)];
    std::memcpy(&result[i], entry, sizeof(T));
    std::memcpy(&result[kLanes + i], entry + apart, sizeof(T));
  }
  std::memcpy(core.at(step.dest), result.data(), bytes);
}

} // namespace

void multiplyAndScale(Core& core, const Step& step) {
  const Instruction& instruction = *step.instruction;
  withType(instruction.type, [&]<typename T>(T) {
    if constexpr (std::integral<T> && sizeof(T) < 4) {
      for (uint32_t i = 0; i < kVectorBytes / sizeof(T); ++i) {
        const int inner = std::clamp(-core.at<int8_t>(step.c)[i * sizeof(T)], 0, 32);
        const int right = inner + std::clamp(-core.at<int8_t>(step.d)[i * sizeof(T)], 0, 25);
        // Scaled up by 2^inner, so that only the last shift loses bits.
        const __int128 product = int64_t{core.at<T>(step.a)[i]} * core.at<T>(step.b)[i];
        const auto sum = __int128{core.at<T>(step.old)[i]};
        const __int128 exact = instruction.has(Switch::NormalizeC) ? (product << inner) + sum
                                                                   : product + (sum << inner);
        const int64_t half = instruction.has(Switch::RoundHalfUp) ? (int64_t{1} << right) >> 1 : 0;
        core.at<T>(step.dest)[i] = saturated<T>((exact + half) >> right);
      }
    }
  });
}

void fixSpecialValues(Core& core, const Step& step) {
  static const std::vector<FixedResults> kByFunction = [] {
    std::vector<FixedResults> all;
    for (uint8_t function = 0; function <= static_cast<uint8_t>(FpFunction::Pow); ++function)
      all.push_back(fixedResultsOf(static_cast<FpFunction>(function)));
    return all;
  }();
  const Instruction& instruction = *step.instruction;
  const uint8_t function = instruction.get(Switch::Function);
  const uint32_t second = static_cast<FpFunction>(function) >= FpFunction::Div ? step.b : step.a;
  const auto narrowed = [&](uint32_t bits) {
    return FloatFormat::of(instruction.type).encode(fromBits<float>(bits), Rounding::NearestEven);
  };
  const auto fix = [&]<typename T>(T) {
    const uint32_t lanes = instruction.slot == Slot::Vpu ? kVectorBytes / sizeof(T) : 1;
    for (uint32_t i = 0; i < lanes; ++i) {
      const uint32_t x = std::countr_zero(core.at<T>(step.a)[i]);
      const uint32_t y = std::countr_zero(core.at<T>(second)[i]);
      const auto fixed = std::max(x, y) < kClasses ? kByFunction[function][x][y] : std::nullopt;
      core.at<T>(step.dest)[i] = fixed ? narrowed(*fixed) : core.at<T>(step.old)[i];
    }
  };
  instruction.type == Type::F32 ? fix(uint32_t{}) : fix(uint16_t{});
}

void findInterval(Core& core, const Step& step) {
  const Type type = step.instruction->type;
  (type == Type::F32 ? findIntervals<uint32_t> : findIntervals<uint16_t>)(core, step,
                                                                          FloatFormat::of(type));
}

void lookUp(Core& core, const Step& step) {
  const Op op = step.instruction->op;
  const uint32_t lane = step.instruction->get(Switch::LookupLane);
  const auto inWords = [op](uint32_t index) {
    return op == Op::Lookup ? 4 * index : coefficientOffset(index) + (op == Op::LookupC0 ? 0 : 4);
  };
  if (lane == 0)
    gather<uint32_t>(core, step, 0, 1, 4, inWords);
  else if (core.generation.has(Feature::WholeLaneLookups))
    gather<uint16_t>(core, step, 0, 1, 2,
                     [op](uint32_t index) { return index * (op == Op::LookupC0 ? 2 : 4); });
  else if (lane < 4)
    gather<uint16_t>(core, step, lane % 2, 2, 4, inWords);
  else
    gather<uint8_t>(core, step, lane % 4, 4, 4, inWords);
}

} // namespace tw::tpc::sim
