// Instructions that move lanes within a vector. Each starts from the destination's old bytes.

#include "tpc/sim/Core.h"
#include "tpc/sim/Handlers.h"

#include <cstring>
#include <optional>

namespace tw::tpc::sim {
namespace {

/// Lets `fill(result, source)` write some lanes; the source may be the destination.
template <typename T, typename Fill>
void rewrite(Core& core, const Step& step, Fill fill) {
  std::array<T, kVectorBytes / sizeof(T)> result;
  std::memcpy(result.data(), core.at(step.old), kVectorBytes);
  fill(result.data(), core.at<T>(step.a));
  std::memcpy(core.at(step.dest), result.data(), kVectorBytes);
}

/// Calls `fill(result, source, first)` on each dual group, whose first lane is `first`.
template <typename Fill>
void rewriteDualGroups(Core& core, const Step& step, Fill fill) {
  withType(step.instruction->type, [&]<typename Lane>(Lane) {
    using T = Bits<Lane>;
    rewrite<T>(core, step, [&](T* result, const T* source) {
      for (uint32_t first = 0; first < kVectorBytes / sizeof(T);
           first += kDualGroupBytes / sizeof(T))
        fill(result + first, source + first, first);
    });
  });
}

template <typename T>
constexpr uint32_t kGroupLanes = kGroupBytes / sizeof(T);

uint32_t strideOf(const Instruction& instruction) {
  return instruction.has(Switch::Stride4) ? 4 : 2;
}

/// The group from which group `to` is written, or none.
std::optional<uint32_t> sourceOfGroup(const Instruction& instruction, uint32_t to) {
  const uint32_t dual = to / 2;
  const uint32_t half = to % 2;
  bool written = false;
  uint32_t from = to ^ 1;
  if (instruction.op == Op::MovGroup) {
    written = (instruction.get(Switch::DualGroupEnable) >> dual) &
              (instruction.get(Switch::GroupEnable) >> half) & 1;
  } else if (instruction.op == Op::MovDualGroup) {
    written = dual == instruction.get(Switch::DestDualGroup) &&
              instruction.has(half ? Switch::WriteUpper : Switch::WriteLower);
    from = 2 * instruction.get(Switch::SourceDualGroup) + half;
  } else {
    written = (instruction.get(Switch::WriteEnables) >> to) & 1;
    from = 2 * ((instruction.get(Switch::Sources) >> (2 * dual)) & 3) + half;
  }
  return written ? std::optional(from) : std::nullopt;
}

} // namespace

void shuffle(Core& core, const Step& step) {
  rewriteDualGroups(core, step, [&]<typename T>(T* result, const T* source, uint32_t first) {
    const T* controls = core.at<T>(step.b) + first;
    for (uint32_t i = 0; i < 2 * kGroupLanes<T>; ++i)
      if (const T control = controls[i]; control & 0x80)
        result[i] = source[(control & 0x20 ? kGroupLanes<T> : 0) + control % kGroupLanes<T>];
  });
}

void pack(Core& core, const Step& step) {
  const uint32_t group = step.instruction->get(Switch::SourceGroup);
  const uint32_t stride = strideOf(*step.instruction);
  rewriteDualGroups(core, step, [&]<typename T>(T* result, const T* source, uint32_t) {
    const uint32_t count = kGroupLanes<T> / stride;
    for (uint32_t i = 0; i < count; ++i)
      result[group * count + i] = result[kGroupLanes<T> + group * count + i] =
          source[group * kGroupLanes<T> + stride * i];
  });
}

void unpack(Core& core, const Step& step) {
  const Instruction& instruction = *step.instruction;
  const uint32_t stride = strideOf(instruction);
  rewriteDualGroups(core, step, [&]<typename T>(T* result, const T* source, uint32_t) {
    // At stride 2 the whole group is needed, and there is no half to choose.
    const uint32_t count = 2 * kGroupLanes<T> / stride;
    const uint32_t first = instruction.get(Switch::SourceGroup) * kGroupLanes<T> +
                           instruction.get(Switch::GroupHalf) * count % kGroupLanes<T>;
    for (uint32_t i = 0; i < count; ++i)
      result[stride * i + instruction.get(Switch::LaneSel)] = source[first + i];
  });
}

void moveGroups(Core& core, const Step& step) {
  if (step.instruction->op == Op::MovDualGroupPack) {
    // What PACK has left at the start of each dual group.
    const uint32_t bytes = kDualGroupBytes / (step.instruction->has(Switch::ByFour) ? 4 : 2);
    return rewrite<std::byte>(core, step, [&](std::byte* result, const std::byte* source) {
      for (uint32_t dual = 0; dual < kVectorBytes / kDualGroupBytes; ++dual)
        std::memcpy(result + dual * bytes, source + dual * kDualGroupBytes, bytes);
    });
  }
  const uint32_t mask = step.instruction->b.value;
  rewrite<std::byte>(core, step, [&](std::byte* result, const std::byte* source) {
    for (uint32_t group = 0; group < kVectorBytes / kGroupBytes; ++group, result += kGroupBytes) {
      const std::optional<uint32_t> from = sourceOfGroup(*step.instruction, group);
      if (!from)
        continue;
      const std::byte* bytes = source + *from * kGroupBytes;
      if (mask == UINT32_MAX)
        std::memcpy(result, bytes, kGroupBytes);
      else
        for (uint32_t i = 0; i < kGroupBytes; ++i)
          result[i] = (mask >> i) & 1 ? bytes[i] : result[i];
    }
  });
}

void expandBits(const std::byte* bits, uint32_t count, std::byte* bytes) {
  for (uint32_t i = 0; i < count; ++i)
    bytes[i] = static_cast<std::byte>(-((std::to_integer<uint32_t>(bits[i / 8]) >> (i % 8)) & 1));
}

void moveToPredicate(Core& core, const Step& step) {
  if (step.instruction->a.kind == Kind::SP) {
    std::memset(core.at(step.dest), core.word(step.a) ? 0xFF : 0, kVectorBytes);
    return;
  }
  if (step.instruction->a.kind == Kind::V) {
    for (uint32_t word = 0; word < kVectorBytes; word += file::kWord)
      expandBits(core.at(step.a + word), file::kWord, core.at(step.dest + word));
    return;
  }
  constexpr uint32_t kSections = kVectorBytes / 32;
  const uint32_t flavor = step.instruction->get(Switch::Flavor);
  rewrite<std::byte>(core, step, [&](std::byte* result, const std::byte* bits) {
    for (uint32_t section = 0; section < kSections; ++section)
      if (flavor == section || flavor >= kSections)
        expandBits(bits, 32, result + 32 * section);
  });
}

void moveFromPredicate(Core& core, const Step& step) {
  for (uint32_t word = 0; word < kVectorBytes; word += file::kWord) {
    const uint32_t bytes = core.word(step.a + word);
    core.word(step.dest + word) =
        (bytes & 1) | (bytes >> 8 & 2) | (bytes >> 16 & 4) | (bytes >> 24 & 8);
  }
}

void packLanes(Packing packing, std::byte* bytes, bool undoes) {
  const uint32_t bits = packing == Packing::Bits16In32 ? 16 : packing == Packing::Bits4In8 ? 4 : 8;
  const uint32_t ratio = packing == Packing::Bits8In32 ? 4 : 2,
                 clusters = 8 * kVectorBytes / bits / ratio;
  std::array<std::byte, kVectorBytes> result{};
  for (uint32_t part = 0; part < ratio; ++part)
    for (uint32_t cluster = 0; cluster < clusters; ++cluster) {
      uint32_t from = cluster * ratio + part, to = part * clusters + cluster;
      if (undoes)
        std::swap(from, to);
      if (bits == 16)
        std::memcpy(&result[2 * to], bytes + 2 * from, 2);
      else if (bits == 8)
        result[to] = bytes[from];
      else
        result[to / 2] |= (bytes[from / 2] >> from % 2 * 4 & std::byte{15}) << to % 2 * 4;
    }
  std::ranges::copy(result, bytes);
}

} // namespace tw::tpc::sim
