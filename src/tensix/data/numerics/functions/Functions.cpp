#include "tensix/data/numerics/functions/Functions.h"

#include "support/TileFunctions.h"

#include <algorithm>
#include <cstring>
#include <stdexcept>
#include <vector>

// Highway includes this file again for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "tensix/data/numerics/functions/Functions.cpp"
#include <hwy/foreach_target.h>

#include "tensix/data/numerics/functions/Definition-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tw::tensix::functions::HWY_NAMESPACE {
namespace {

const Definition& definitionOf(const TileFunction& function) {
  const std::string_view name = function.fastFormOf.empty() ? function.name : function.fastFormOf;
  for (const Definitions family :
       {activations(), arithmetic(), comparisons(), exponentials(), integers(), trigonometry()})
    if (const auto found = std::ranges::find(family, name, &Definition::name);
        found != family.end())
      return *found;
  throw std::logic_error("the tile function " + std::string(name) + " has no definition");
}

/// By row of the table of tile functions.
std::vector<Definition> allDefinitions() {
  std::vector<Definition> rows;
  for (const TileFunction& function : tileFunctions())
    rows.push_back(definitionOf(function));
  return rows;
}

void runOnWholeTile(const Command& command) {
  static const std::vector<Definition> rows = allDefinitions();
  const Definition& definition = rows[command.function];
  const bool approximates =
      isChips(command.arithmetic) && command.approximate && definition.approximation.run;
  if (!approximates && definition.shortcut && definition.shortcut(command))
    return;
  const ChipKernel& kernel = approximates ? definition.approximation : definition.onChip;
  if (!isChips(command.arithmetic) || !kernel.run) {
    definition.accurate(command);
  } else if (!kernel.amends) {
    kernel.run(command);
  } else {
    HWY_ALIGN std::byte accurate[kSlotBytes];
    Command first = command;
    first.wideDst = true;
    first.out = accurate;
    definition.accurate(first);
    Command second = command;
    second.c = accurate;
    kernel.run(second);
  }
}

} // namespace

void roundSlot(const Command& command) {
  Command inPlace = command;
  inPlace.a = command.out;
  inFloats(inPlace, TW_FORMULA(Floats, a));
}

void roundAway(const Command& command) { AMENDED(Away, y).run(command); }

void run(const Command& command) {
  if (command.part == abi::Part::Whole) {
    runOnWholeTile(command);
    return;
  }
  HWY_ALIGN std::byte result[kSlotBytes];
  Command whole = command;
  whole.out = result;
  runOnWholeTile(whole);
  constexpr size_t kFaceBytes = kSlotBytes / 4;
  for (const size_t face : {0, command.part == abi::Part::Row ? 1 : 2})
    std::memcpy(command.out + face * kFaceBytes, result + face * kFaceBytes, kFaceBytes);
}

} // namespace tw::tensix::functions::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tw::tensix::functions {
HWY_EXPORT(run);
void dispatch(const Command& command) { HWY_DYNAMIC_DISPATCH(run)(command); }
} // namespace tw::tensix::functions

void tw::tensix::executeFunction(const Command& command) { functions::dispatch(command); }
#endif
