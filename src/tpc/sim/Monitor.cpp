#include "tpc/sim/Monitor.h"

#include "support/Text.h"
#include "tpc/sim/Core.h"
#include "tpc/sim/Trial.h"

#include <cmath>
#include <cstring>

namespace tw::tpc::sim {
namespace {

constexpr const char* kReaches = ", and that reaches the kernel's results";

/// The coefficients are floats, so a product may just miss the whole number that is meant.
int64_t boundOf(double value, bool isUpper) {
  constexpr double kSlack = 1e-6, kFar = 1e12;
  const double slack = kSlack * std::max(1.0, std::abs(value));
  const double whole = std::abs(value - std::round(value)) <= slack
                           ? std::round(value)
                           : (isUpper ? std::ceil(value) : std::floor(value));
  return static_cast<int64_t>(std::isnan(whole) ? (isUpper ? kFar : -kFar)
                                                : std::clamp(whole, -kFar, kFar));
}

} // namespace

Monitor::Monitor(const Code& code, Core& core, std::span<const Array> arrays,
                 const Regions& regions, Findings& findings)
    : findings(findings), arrays(arrays), watched(arrays.size()), facts(1),
      scalars{core.scalarMemory, std::vector<uint8_t>(core.scalarMemory.size() / file::kWord)},
      vectors{core.vectorMemory, std::vector<uint8_t>(core.vectorMemory.size() / file::kWord)} {
  for (const FactsEntry& entry : code.object.facts)
    facts.push_back(entry.facts);
  for (size_t index = 0; index < arrays.size(); ++index) {
    Watched& each = watched[index];
    each.address = core.deviceAddress(arrays[index], 0);
    if (index >= regions.ofArray.size())
      continue;
    each.isArgument = true;
    each.regionNumber = regions.ofArray[index];
    if (const Region& region = regions.all[each.regionNumber]; region.isStored)
      each.region = &region;
    each.hasPattern = findings.isOn(Check::TpcAccessPattern) &&
                      std::ranges::any_of(arrays[index].pattern,
                                          [](const auto& pattern) { return pattern.has_value(); });
    each.isConstant = !each.region && !each.hasPattern;
    if (each.region && each.region->arrays > 1 && each.region->isLoaded && facts.size() > 1)
      sourceOrder.emplace();
  }
  for (const auto& [bundle, slot, known] : code.object.facts) {
    if (bundle >= code.size())
      continue;
    const Instruction& load = code.bundles[bundle][slot];
    if (isTensorLoad(load.op) && load.b.isImm() && load.b.value < arrays.size())
      watched[load.b.value].isLoadedInOwnType |=
          arrays[load.b.value].isFromGlue &&
          known.elementBytes == laneBytes(arrays[load.b.value].type);
  }
}

void Monitor::begin(const Box& next) {
  box = next;
  zeroDivisors = {};
  if (sourceOrder)
    sourceOrder->endTrip(nullptr);
  for (LocalMemory* memory : {&scalars, &vectors}) {
    std::ranges::fill(memory->bytes.first(memory->usedWords * file::kWord), std::byte{});
    std::fill_n(memory->isWritten.begin(), std::exchange(memory->usedWords, 0), 0);
  }
  for (size_t index = 0; index < arrays.size(); ++index) {
    Watched& each = watched[index];
    for (uint32_t dim = 0; each.hasPattern && dim < kDims; ++dim) {
      each.least[dim] = 0;
      each.most[dim] = INT32_MAX;
      const std::optional<DimensionPattern>& pattern = arrays[index].pattern[dim];
      if (!pattern)
        continue;
      const bool exists = pattern->indexDim < kDims;
      const double first = exists ? box.offset[pattern->indexDim] : 0;
      const double last = exists ? first + box.size[pattern->indexDim] - 1 : 0;
      // A pattern may run backwards.
      const auto [least, most] = std::minmax(
          {pattern->startA * first + pattern->startB, pattern->startA * last + pattern->startB,
           pattern->endA * first + pattern->endB, pattern->endA * last + pattern->endB});
      each.least[dim] = boundOf(least, false);
      each.most[dim] = boundOf(most, true);
    }
  }
}

const std::byte* Monitor::examineLoad(const GlobalAccess& access) {
  const Watched& each = watchedOf(access.array);
  const std::byte* data = access.memory;
  if (!hasRightSize(access) && !each.isLoadedInOwnType &&
      findings.doubt(Check::TpcElementSize, [&] { return blameSize(access, "loads"); }))
    data = findings.spoil({data, access.bytes}, 0, access.bytes);
  if (each.hasPattern) {
    const auto [first, end] = withinPattern(access);
    if (end - first != access.bytes &&
        findings.doubt(Check::TpcAccessPattern, [&] { return blamePattern(access, "loads"); })) {
      data = findings.spoil({data, access.bytes}, 0, first);
      data = findings.spoil({data, access.bytes}, end, access.bytes - end);
    }
  }
  if (!each.region)
    return data;
  const Granules granules = each.region->granulesOf(access.memory, access.bytes);
  if (trial)
    data = trial->load(access, each.regionNumber, data);
  else
    footprint.load(each.regionNumber, *each.region, granules);
  if (const Facts& known = facts[access.step.facts]; sourceOrder && known.order != 0)
    sourceOrder->load(
        {&access.array, each.regionNumber, granules, access.isVector(), trial ? trial->loads : 0},
        known);
  return data;
}

void Monitor::findEarlyLoads(const GlobalAccess& access, const std::byte* data) {
  const Watched& each = watchedOf(access.array);
  const SourceOrder::Access store{&access.array, each.regionNumber,
                                  each.region->granulesOf(access.memory, access.bytes),
                                  access.isVector()};
  sourceOrder->store(store, facts[access.step.facts],
                     [&](const SourceOrder::Access& load, Granules shared) {
                       // Scalar accesses need no fence, so their order matters only if the value
                       // changes.
                       if (findings.poison || !findings.isOn(Check::TpcOverlap) ||
                           (!load.isVector && !store.isVector &&
                            std::memcmp(access.memory, data, access.bytes) == 0))
                         return;
                       ++findings.doubts[static_cast<size_t>(Check::TpcOverlap)];
                       if (trial)
                         trial->noteEarlyLoad(load.number, {&access.step, &access.array, shared});
                     });
}

void Monitor::store(const GlobalAccess& access, const std::byte* data, bool combines) {
  const Watched& each = watchedOf(access.array);
  if (stalls && access.isVector())
    stalls->storeVector(access.step.bundle, addressOf(access), access.bytes);
  else if (stalls)
    stalls->fetch(access.step.bundle, addressOf(access));
  if (!hasRightSize(access))
    findings.report(Check::TpcElementSize, access.step,
                    [&] { return blameSize(access, "stores"); });
  if (each.hasPattern && withinPattern(access) != std::pair(0U, access.bytes))
    findings.report(Check::TpcAccessPattern, access.step,
                    [&] { return blamePattern(access, "stores"); });
  if (sourceOrder && each.region && facts[access.step.facts].order != 0)
    findEarlyLoads(access, data);
  if (trial) {
    trial->digest(addressOf(access), {data, access.bytes});
    if (each.region)
      trial->store(access, each.regionNumber, data, combines);
  } else if (each.region) {
    footprint.store(each.regionNumber, *each.region,
                    each.region->granulesOf(access.memory, access.bytes), combines);
  }
}

void Monitor::prefetch(const Step& step, const Array& array, const std::byte* element) {
  if (stalls)
    stalls->fetch(step.bundle, watchedOf(array).address + (element - array.data));
}

Diagnostic Monitor::blameSize(const GlobalAccess& access, const char* verb) const {
  return findings.blame(
      access.step,
      concat(verb, " elements of ", counted(facts[access.step.facts].elementBytes, "byte"),
             ", and ", access.array.name, " has elements of ", laneBytes(access.type)),
      "pass an array of the kernel's type; to reinterpret bytes, access them in the tensor's own "
      "type, and cast the vector");
}

std::pair<uint32_t, uint32_t> Monitor::withinPattern(const GlobalAccess& access) const {
  const Watched& each = watchedOf(access.array);
  const Coordinates at = access.array.coordinatesOf(access.memory);
  for (uint32_t dim = 1; dim < kDims; ++dim)
    if (at[dim] < each.least[dim] || at[dim] > each.most[dim])
      return {0, 0};
  const auto bytesTo = [&](int64_t coordinate) {
    return static_cast<uint32_t>(
        std::clamp<int64_t>((coordinate - at[0]) * laneBytes(access.array.type), 0, access.bytes));
  };
  const uint32_t first = bytesTo(each.least[0]);
  return {first, std::max(first, bytesTo(each.most[0] + 1))};
}

Diagnostic Monitor::blamePattern(const GlobalAccess& access, const char* verb) const {
  const Watched& each = watchedOf(access.array);
  const auto [first, end] = withinPattern(access);
  const std::byte* outside = access.memory + (first == 0 ? end : 0);
  const Coordinates at = access.array.coordinatesOf(outside);
  uint32_t dim = kDims - 1;
  while (dim > 0 && at[dim] >= each.least[dim] && at[dim] <= each.most[dim])
    --dim;
  return findings.blame(
      access.step,
      concat(verb, ' ', access.array.describe(outside), " in the box of size ", shapeText(box.size),
             " at ", shapeText(box.offset), ", whose access pattern allows only ", each.least[dim],
             " to ", each.most[dim], " in dimension ", dim),
      "a card may give a box no more of a tensor than the glue code declares: widen the pattern, "
      "or mark the dimension allRequired");
}

Monitor::LocalMemory& Monitor::localMemoryOf(const Step& step) {
  return is(step.instruction->op, OpClass::LocalVector) ? vectors : scalars;
}

bool Monitor::leavesVariable(const Step& step, uint32_t address) const {
  const Facts& known = facts[step.facts];
  return known.variableBytes != 0 && address - known.variable >= known.variableBytes;
}

Diagnostic Monitor::blameIndex(const Step& step, uint32_t address) const {
  const Facts& known = facts[step.facts];
  const bool isVector = is(step.instruction->op, OpClass::LocalVector);
  const int32_t unit = isVector ? kVectorBytes : file::kWord;
  const char* noun = isVector ? "vector" : "word";
  return findings.blame(step,
                        concat(isStore(step.instruction->op) ? "stores to " : "loads ", noun, ' ',
                               static_cast<int32_t>(address - known.variable) / unit,
                               " of a local array that has ",
                               counted(known.variableBytes / unit, noun)),
                        "keep the index within the array: other variables and spilled registers "
                        "lie around it");
}

const std::byte* Monitor::loadLocal(const Step& step, const std::byte* memory, uint32_t bytes) {
  const LocalMemory& local = localMemoryOf(step);
  const uint32_t address = memory - local.bytes.data();
  if (leavesVariable(step, address))
    return findings.doubt(Check::TpcIndex, [&] { return blameIndex(step, address); })
               ? findings.spoil({memory, bytes}, 0, bytes)
               : memory;
  const uint8_t* isWritten = &local.isWritten[address / file::kWord];
  const uint32_t words = bytes / file::kWord;
  if (!std::memchr(isWritten, 0, words) || !findings.doubt(Check::Unwritten, [&] {
        return findings.blame(step,
                              concat("loads address ", hex(address), " of ",
                                     &local == &vectors ? "vector" : "scalar",
                                     " local memory, which this box has not written", kReaches),
                              "a card leaves there whatever ran before: initialise the variable");
      }))
    return memory;
  for (uint32_t word = 0; word < words; ++word)
    if (!isWritten[word])
      memory = findings.spoil({memory, bytes}, word * file::kWord, file::kWord);
  return memory;
}

void Monitor::storeLocal(const Step& step, const std::byte* memory, uint32_t bytes) {
  LocalMemory& local = localMemoryOf(step);
  const uint32_t address = memory - local.bytes.data();
  if (leavesVariable(step, address))
    findings.report(Check::TpcIndex, step, [&] { return blameIndex(step, address); });
  std::fill_n(&local.isWritten[address / file::kWord], bytes / file::kWord, 1);
  local.usedWords = std::max(local.usedWords, (address + bytes) / file::kWord);
}

void Monitor::leaveLocalMemory(const Step& step, uint32_t address) {
  if (leavesVariable(step, address))
    findings.report(Check::TpcIndex, step, [&] { return blameIndex(step, address); });
}

void Monitor::fence(const Step& step) {
  const Instruction& instruction = *step.instruction;
  if (trial)
    trial->fence(instruction.op == Op::Aso);
  if (!stalls)
    return;
  if (instruction.op == Op::Aso)
    stalls->fence(step.bundle);
  else if (instruction.get(Switch::Caches) != kLookupCache)
    stalls->emptyScalarCache();
  if (instruction.get(Switch::Caches) & kLookupCache)
    stalls->emptyLookupCache();
}

bool Monitor::doubtsQuotient(const Step& step, uint64_t lanes) {
  return findings.doubt(Check::TpcDivision, [&] {
    const bool isVector = step.instruction->slot == Slot::Vpu;
    return findings.blame(step,
                          concat("divides an integer by zero",
                                 isVector ? concat(" in lane ", std::countr_zero(lanes)) : "",
                                 kReaches),
                          "C leaves the result undefined: test the divisor first");
  });
}

} // namespace tw::tpc::sim
