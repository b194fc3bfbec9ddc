#include "tensix/data/numerics/TileMath.h"

#include "support/CopyRun.h"
#include "support/TileFunctions.h"
#include "tensix/data/numerics/Probe.h"

#include <algorithm>
#include <cstring>
#include <limits>
#include <vector>

// Highway includes this file again for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "tensix/data/numerics/TileMath.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

#include "tensix/data/numerics/Fpu-inl.h"
#include "tensix/data/numerics/Sfpu-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tw::tensix::HWY_NAMESPACE {

/// Clears all but the first row, column or element, as the packer does after a reduction.
void keepPart(const float* tile, abi::Part part, float* kept) {
  std::fill_n(kept, kTileElements, 0.0F);
  for (uint32_t i = 0; i < (part == abi::Part::Element ? 1 : kTileSide); ++i) {
    const uint32_t offset = part == abi::Part::Row ? tileOffset(0, i) : tileOffset(i, 0);
    kept[offset] = tile[offset];
  }
}

/// The packer's way from float32: ties go away from zero, denormals and -0 become +0, and a NaN
/// becomes an infinity.
HWY_INLINE Floats packerRound(Floats value) {
  const Words sign = hn::And(bitsOf(value), word(0x80000000));
  const Words magnitude = hn::Min(hn::And(bitsOf(value), word(0x7FFFFFFF)), word(0x7F800000));
  const Words rounded = hn::Or(sign, hn::And(hn::Add(magnitude, word(0x8000)), word(0xFFFF0000)));
  return floatsOf(hn::IfThenZeroElse(hn::Lt(magnitude, word(0x00800000)), rounded));
}

template <typename Integer>
void narrow(const std::byte* slot, std::byte* tile) {
  std::copy_n(reinterpret_cast<const uint32_t*>(slot), kTileElements,
              reinterpret_cast<Integer*>(tile));
}

/// The packer reads sign and magnitude, and stops at the limits.
void narrowToBytes(const std::byte* slot, std::byte* tile) {
  const auto* words = reinterpret_cast<const int32_t*>(slot);
  std::transform(words, words + kTileElements, reinterpret_cast<uint8_t*>(tile),
                 [](int32_t word) { return std::clamp(word, 0, int32_t{UINT8_MAX}); });
}

void pack(const Command& command) {
  HWY_ALIGN float kept[kTileElements];
  const auto* slot = reinterpret_cast<const float*>(command.a);
  if (command.part != abi::Part::Whole) {
    keepPart(slot, command.part, kept);
    slot = kept;
  }
  std::byte* tile = command.out;
  const bool adds = command.accumulate != 0;
  if (const uint32_t bytes = info(command.formatA).elementBytes; isInteger(command.formatA)) {
    (bytes == 4 ? narrow<uint32_t> : (bytes == 2 ? narrow<uint16_t> : narrowToBytes))(
        reinterpret_cast<const std::byte*>(slot), tile);
  } else if (isBlockFloat(command.formatA)) {
    forEachVector([&](size_t i) HWY_ATTR { store(packerRound(load(slot + i)), kept + i); });
    encodeBlockFloat(kept, command.formatA, BlockFloatRounding::Packer, tile);
  } else if (command.formatA == DataFormat::Float32) {
    auto* out = reinterpret_cast<float*>(tile);
    forEachVector([&](size_t i) HWY_ATTR {
      const Floats value = load(slot + i);
      store(adds ? hn::Add(value, load(out + i)) : value, out + i);
    });
  } else if (adds) {
    forEachVector([&](size_t i) HWY_ATTR {
      const Floats sum = hn::Add(packerRound(load(slot + i)), BFloat16Tile{tile}(i));
      storeBFloat16(packerRound(sum), tile, i);
    });
  } else if (command.wideDst) {
    forEachVector([&](size_t i) HWY_ATTR { storeBFloat16(packerRound(load(slot + i)), tile, i); });
  } else {
    forEachVector([&](size_t i) HWY_ATTR { storeBFloat16(load(slot + i), tile, i); });
  }
}

void executeCommand(const Command& command) {
  switch (command.kind) {
  case Command::Kind::Await:
    break;
  case Command::Kind::Copy:
    std::memmove(command.out, command.a, command.words[0]);
    break;
  case Command::Kind::Compare:
    if (std::memcmp(command.a, command.b, command.words[0]) != 0)
      *command.out = std::byte{1};
    break;
  case Command::Kind::Probe:
    executeProbe(command, operandsOf(command));
    break;
  case Command::Kind::Fpu:
    runFpu(command, operandsOf(command));
    break;
  case Command::Kind::Sfpu:
    runSfpu(command);
    break;
  case Command::Kind::Clear:
    std::memset(command.out, 0, kSlotBytes);
    break;
  case Command::Kind::Tilize:
  case Command::Kind::Untilize:
    forEachRun(command, [](const std::byte* from, std::byte* to, size_t bytes) {
      copyRun(to, from, bytes);
    });
    break;
  case Command::Kind::Pack:
    pack(command);
    break;
  }
}

} // namespace tw::tensix::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tw::tensix {

HWY_EXPORT(executeCommand);
HWY_EXPORT(runFpu);

void execute(const Command& command) { HWY_DYNAMIC_DISPATCH(executeCommand)(command); }

void executeFpu(const Command& command, const FpuOperands& operands) {
  HWY_DYNAMIC_DISPATCH(runFpu)(command, operands);
}

} // namespace tw::tensix
#endif
