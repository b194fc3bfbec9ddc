// The packer. It converts a value once as it reads DST, applies its ReLU, and converts it again as
// it writes L1.

#include "tensix/data/numerics/Engines.h"

// Highway includes this file again for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "tensix/data/numerics/chip/Packer.cpp"
#include <hwy/foreach_target.h>

#include "tensix/data/numerics/Packer-inl.h"
#include "tensix/data/numerics/chip/Rules-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tw::tensix::chip::HWY_NAMESPACE {

/// The first conversion. Returns the slot itself if it changes nothing.
const float* readDst(const Command& command, const float* slot, float* room) {
  const auto convert = [&](auto conversion) HWY_ATTR {
    forEachVector([&](size_t i) HWY_ATTR { store(conversion(load(slot + i)), room + i); });
    return room;
  };
  const bool blocks = isBlockFloat(command.formatA);
  if (blocks && !command.packsPrecisely) // To 6 bits of mantissa.
    return convert([&](Floats x) HWY_ATTR {
      return packerRound(command.wideDst ? x : packerRound(x), 0x20000);
    });
  if (command.wideDst && command.formatA != DataFormat::BFloat16)
    return slot;
  return convert([](Floats x) HWY_ATTR { return packerRound(x); });
}

/// IEEE's sum, except that a NaN in L1 counts as a finite number beyond all others.
HWY_INLINE Floats addBFloat16(Floats held, Floats value) {
  const Floats infinity = floatsOf(word(0x7F800000));
  const Floats beyond =
      hn::IfThenElse(hn::Abs(value) == infinity, value, hn::CopySignToAbs(infinity, held));
  return hn::IfThenElse(hn::IsNaN(held), beyond, roundToBFloat16(held + value));
}

void runPack(const Command& command) {
  std::byte* tile = command.out;
  HWY_ALIGN float room[kTileElements];
  const float* values = maskedSlot(command, room);
  if (command.formatA == DataFormat::BFloat16 && !command.rectifies() && !command.accumulate) {
    forEachVector([&](size_t i)
                      HWY_ATTR { storeBFloat16(packerRound(load(values + i)), tile, i); });
    return;
  }
  values = readDst(command, values, room);
  if (command.rectifies()) {
    rectify(command, values, room);
    values = room;
  }

  if (isBlockFloat(command.formatA)) {
    forEachVector([&](size_t i)
                      HWY_ATTR { store(keepBits(load(values + i), kBFloat16Bits), room + i); });
    encodeBlockFloat(room, command.formatA, BlockFloatRounding::Packer, tile);
  } else if (command.formatA == DataFormat::Float32) {
    auto* out = reinterpret_cast<float*>(tile);
    forEachVector([&](size_t i) HWY_ATTR {
      const Floats value = load(values + i);
      store(command.accumulate ? roundToDst(value + load(out + i), true) : value, out + i);
    });
  } else {
    forEachVector([&](size_t i) HWY_ATTR {
      const Floats value = load(values + i);
      storeBFloat16(command.accumulate ? addBFloat16(BFloat16Tile{tile}(i), value) : value, tile,
                    i);
    });
  }
}

} // namespace tw::tensix::chip::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tw::tensix::chip {

HWY_EXPORT(runPack);

void pack(const Command& command) { HWY_DYNAMIC_DISPATCH(runPack)(command); }

} // namespace tw::tensix::chip
#endif
