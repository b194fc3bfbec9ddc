#include "tpc/sim/Trial.h"

#include "support/Text.h"

#include <cstring>

namespace tw::tpc::sim {
namespace {

constexpr uint64_t kStoresPerDigest = 64;
constexpr size_t kMostRemembered = 1 << 16; ///< Of early loads, and of equal writes.

constexpr const char* kOverlapHint =
    "the compiler takes tensor parameters to be apart, and a card needs aso() between a vector "
    "store and a load of it: pass separate arrays, or put aso() after the store";

/// Some granules as bytes of the access: the first, and how many.
std::pair<size_t, size_t> partOf(const GlobalAccess& access, const Region& region, Granules some) {
  const auto offsetOf = [&](uint64_t granule) {
    return std::clamp<ptrdiff_t>(region.at(granule) - access.memory, 0, access.bytes);
  };
  return {offsetOf(some.first), offsetOf(some.end) - offsetOf(some.first)};
}

} // namespace

Trial::~Trial() {
  const std::byte* from = saved.data();
  for (const auto& [place, bytes] : overwritten)
    std::memcpy(place, std::exchange(from, from + bytes), bytes);
}

void Trial::endBox(bool hasFailed) {
  hash += hasFailed;
  takeDigest();
}

void Trial::digest(uint64_t address, std::span<const std::byte> data) {
  constexpr uint64_t kOdd = 0x9E3779B97F4A7C15;
  const std::string_view bytes(reinterpret_cast<const char*>(data.data()), data.size());
  hash = (std::rotl(hash, 29) ^ address) * kOdd + std::hash<std::string_view>()(bytes);
  if (++stores % kStoresPerDigest == 0)
    takeDigest();
}

void Trial::takeDigest() {
  const size_t index = transcript.digests.size();
  transcript.digests.push_back(hash);
  if (!setting.first)
    return;
  if (index >= setting.first->digests.size() || setting.first->digests[index] != hash)
    throw Ended{true};
  if (index + 1 >= setting.enoughDigests)
    throw Ended{false};
}

void Trial::fence(bool isAso) {
  asos += isAso;
  ++fences;
}

void Trial::noteEarlyLoad(uint64_t load, const Transcript::EarlyLoad& early) {
  if (transcript.earlyLoads.size() < kMostRemembered)
    transcript.earlyLoads.emplace(load, early);
}

const std::byte* Trial::load(const GlobalAccess& access, uint32_t number, const std::byte* data) {
  const Region& region = regions.all[number];
  const Granules all = region.granulesOf(access.memory, access.bytes);
  const auto doubt = [&](Check check, Granules some, auto blame) {
    const auto [first, count] = partOf(access, region, some);
    if (count != 0 && findings.doubt(check, [&] { return blame(access.memory + first); }))
      data = findings.spoil({data, access.bytes}, first, count);
  };

  // The scalar cache keeps scalar accesses in order among themselves.
  transcript.history.forEachRun(number, all, [&](Granules some, const Store* store) {
    if (store && store->box == box && (store->isVector || access.isVector()) &&
        store->fences == (store->isVector ? asos : fences))
      doubt(store->array == &access.array ? Check::TpcFence : Check::TpcOverlap, some,
            [&](const std::byte* place) { return blameFence(access, place, *store); });
  });

  ++loads;
  if (!setting.first)
    return data;
  for (auto [each, end] = setting.first->earlyLoads.equal_range(loads); each != end; ++each)
    doubt(Check::TpcOverlap, each->second.shared,
          [&](const std::byte* place) { return blameOrder(access, place, each->second); });
  if (setting.findsRaces)
    setting.first->history.forEachRun(number, all, [&](Granules some, const Store* store) {
      if (store ? store->box != box || store->isShared
                : setting.whole && setting.whole->isStored(number, some))
        doubt(Check::Race, some,
              [&](const std::byte* place) { return blameRace(access, place, store); });
    });
  return data;
}

void Trial::store(const GlobalAccess& access, uint32_t number, const std::byte* data,
                  bool combines) {
  const Region& region = regions.all[number];
  Store mine{&access.step,      &access.array, box, access.isVector() ? asos : fences,
             access.isVector(), combines};
  const Granules all = region.granulesOf(access.memory, access.bytes);
  transcript.history.forEachRun(number, all, [&](Granules some, const Store* other) {
    transcript.storedGranules += other ? 0 : some.end - some.first;
    if (!other && region.isLoaded) {
      const uint64_t end = std::min(some.end << region.shift, region.bytes);
      overwritten.emplace_back(region.at(some.first), end - (some.first << region.shift));
      saved.insert(saved.end(), region.at(some.first), region.data + end);
    }
    mine.isShared = other && (other->box != box || other->isShared);
    // One box's plain store and then its read-modify-write still race with another box's.
    mine.combines = combines && (!other || other->combines);
    if (other && other->box != box && setting.findsRaces && !setting.first)
      meetOtherBox(access, region, some, *other, data, combines);
    else if (mine.isShared && other->combines && !combines && setting.findsRaces)
      findings.report(Check::Race, access.step, [&] {
        return blameRace(access, access.memory + partOf(access, region, some).first, nullptr);
      });
    transcript.history.record(number, some, mine);
  });
}

void Trial::meetOtherBox(const GlobalAccess& access, const Region& region, Granules some,
                         const Store& other, const std::byte* data, bool combines) {
  if (combines && other.combines)
    return;
  const auto [first, count] = partOf(access, region, some);
  const std::byte* place = access.memory + first;
  const std::byte* differing = std::mismatch(place, place + count, data + first).first;
  if (combines || other.combines || differing != place + count) {
    findings.report(Check::Race, access.step, [&] {
      return blameRace(access, combines || other.combines ? place : differing, &other);
    });
    return;
  }
  if (!transcript.firstEqualWrite)
    transcript.firstEqualWrite = blameRace(access, place, &other);
  if (transcript.equalWrites.size() < kMostRemembered)
    transcript.equalWrites.push_back({place, {place, place + count}});
}

Diagnostic Trial::blameRace(const GlobalAccess& access, const std::byte* place,
                            const Store* other) const {
  const auto boxText = [&](uint64_t number) {
    return describe(setting.cut.box(number), setting.space);
  };
  const bool stores = isStore(access.step.instruction->op);
  const std::string cause =
      concat(stores ? "stores to " : "loads ", access.array.describe(place), " for ", boxText(box),
             " of the index space, and another box stores there", stores ? " too" : "");
  const char* hint =
      stores ? "a card may run any two members on different cores at once: give each its own "
               "elements, or add with a read-modify-write store"
             : "a card may run any two members on different cores at once: store to a separate "
               "tensor, or let one member do both";
  if (!other || other->box == box)
    return findings.blame(access.step, cause, hint);
  return findings.blame(
      access.step, cause, *other->step,
      concat("stores there for ", boxText(other->box),
             other->array == &access.array ? "" : ", through " + other->array->name),
      hint);
}

Diagnostic Trial::blameFence(const GlobalAccess& access, const std::byte* place,
                             const Store& store) const {
  const std::string loaded = "loads " + access.array.describe(place);
  if (store.array != &access.array)
    return findings.blame(access.step,
                          concat(loaded, ", which shares memory with ", store.array->name,
                                 ", with no fence after the store there"),
                          *store.step, "is that store", kOverlapHint);
  return findings.blame(
      access.step,
      loaded + " with no fence after the store to it, so a card may give the old value or the new",
      *store.step, "is that store",
      concat("keep the value in a variable, or put ", store.isVector ? "aso()" : "cache_flush()",
             " between the store and the load"));
}

Diagnostic Trial::blameOrder(const GlobalAccess& access, const std::byte* place,
                             const Transcript::EarlyLoad& early) const {
  return findings.blame(access.step,
                        concat("loads ", access.array.describe(place),
                               ", which shares memory with ", early.array->name,
                               ", and gets the old value"),
                        *early.store,
                        "stores there first in the source, but the compiler has moved the load "
                        "above it",
                        kOverlapHint);
}

} // namespace tw::tpc::sim
