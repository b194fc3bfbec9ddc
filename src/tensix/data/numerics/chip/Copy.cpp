// Copies into DST, which are moves or additions of zero, as Metalium chooses.

#include "tensix/data/numerics/Engines.h"

// Highway includes this file again for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "tensix/data/numerics/chip/Copy.cpp"
#include <hwy/foreach_target.h>

#include "tensix/data/numerics/Moves-inl.h"
#include "tensix/data/numerics/chip/Unpacker-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tw::tensix::chip::HWY_NAMESPACE {

void runCopy(const Command& command) {
  const bool direct = command.direct && command.formatA == DataFormat::Float32 && command.wideDst;
  const bool adds =
      command.part == abi::Part::Whole ? command.wideDst : command.part != abi::Part::Row;
  // Only the init of a plain copy lets a move keep -0 and denormals.
  const bool keepsZeros =
      !adds && command.op == abi::FpuOp::Copy && command.route == abi::Route::Plain;
  const uint32_t keptOfZeros = command.formatA == DataFormat::Float32 ? 1U << 31 : kAllBits;

  copyBy(command, [&](float* tile) HWY_ATTR {
    withUnpacked(
        command.a, command.formatA, direct ? kAllBits : registerBits(command), tile,
        [&](auto source) HWY_ATTR {
          if (direct) {
            forEachVector([&](size_t i) HWY_ATTR { store(source(i), tile + i); });
          } else if (adds) {
            forEachVector([&](size_t i) HWY_ATTR { store(plusZero(source(i)), tile + i); });
          } else {
            forEachVector([&](size_t i) HWY_ATTR {
              const Words bits = bitsOf(source(i));
              const Words zero = bits & word(keepsZeros ? keptOfZeros : 0);
              store(floatsOf(hn::IfThenElse((bits & word(0x7F800000)) == word(0), zero, bits)),
                    tile + i);
            });
          }
        });
  });
}

} // namespace tw::tensix::chip::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tw::tensix::chip {

HWY_EXPORT(runCopy);

void copy(const Command& command) { HWY_DYNAMIC_DISPATCH(runCopy)(command); }

} // namespace tw::tensix::chip
#endif
