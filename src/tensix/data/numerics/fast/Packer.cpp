// The packer, with one rounding to each format.

#include "tensix/data/numerics/Engines.h"

// Highway includes this file again for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "tensix/data/numerics/fast/Packer.cpp"
#include <hwy/foreach_target.h>

#include "tensix/data/numerics/Packer-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tw::tensix::fast::HWY_NAMESPACE {

using namespace tensix::HWY_NAMESPACE;

void runPack(const Command& command) {
  HWY_ALIGN float kept[kTileElements];
  const float* slot = maskedSlot(command, kept);
  if (command.rectifies()) {
    rectify(command, slot, kept);
    slot = kept;
  }
  std::byte* tile = command.out;
  const bool adds = command.accumulate != 0;
  if (isBlockFloat(command.formatA)) {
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

} // namespace tw::tensix::fast::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tw::tensix::fast {

HWY_EXPORT(runPack);

void pack(const Command& command) { HWY_DYNAMIC_DISPATCH(runPack)(command); }

} // namespace tw::tensix::fast
#endif
