// One more run of some boxes, one after the other and on a copy of global memory, which remembers
// every store. It makes the checks that need two accesses. When it ends, the copy is as it was.
#pragma once

#include "tpc/sim/Boxes.h"
#include "tpc/sim/History.h"
#include "tpc/sim/Monitor.h"

#include <map>

namespace tw::tpc::sim {

/// What a trial leaves for the next ones of the same boxes.
struct Transcript {
  /// A load that the compiler has moved above a store to the same bytes.
  struct EarlyLoad {
    const Step* store;
    const Array* array;
    Granules shared;
  };
  /// Something that two boxes have stored alike.
  struct EqualWrite {
    const std::byte* place;
    std::vector<std::byte> value;
  };

  History history;
  std::multimap<uint64_t, EarlyLoad> earlyLoads; ///< By the load's number.
  /// Of the addresses and data of all stores so far, taken now and then.
  std::vector<uint64_t> digests;
  uint64_t storedGranules = 0;
  std::vector<EqualWrite> equalWrites; ///< The first ones.
  std::optional<Diagnostic> firstEqualWrite;
};

class Trial {
public:
  struct Setting {
    const Cut& cut;
    Coordinates space;
    bool findsRaces = false;
    /// For a cut that leaves members out: all that the whole index space stores.
    const Footprint* whole = nullptr;
    /// That of the same boxes with nothing spoilt; null for the trial that makes it.
    const Transcript* first = nullptr;
    /// The trial ends when so many of its digests have agreed with the first trial's.
    size_t enoughDigests = SIZE_MAX;
  };

  /// Thrown when the stores differ from the first trial's, or enough of them have not.
  struct Ended {
    bool differs;
  };

  Trial(const Regions& regions, Findings& findings, const Setting& setting)
      : regions(regions), findings(findings), setting(setting) {}
  Trial(const Trial&) = delete;
  ~Trial();

  void beginBox(uint64_t number) { box = number; }
  void endBox(bool hasFailed);

  /// Takes the bytes that the load would deliver, and returns those that it is to.
  const std::byte* load(const GlobalAccess& access, uint32_t region, const std::byte* data);
  void store(const GlobalAccess& access, uint32_t region, const std::byte* data, bool combines);
  void digest(uint64_t address, std::span<const std::byte> data);
  void fence(bool isAso);
  void noteEarlyLoad(uint64_t load, const Transcript::EarlyLoad& early);

  Transcript transcript;
  uint64_t loads = 0; ///< The number of the latest.

private:
  void meetOtherBox(const GlobalAccess& access, const Region& region, Granules some,
                    const Store& other, const std::byte* data, bool combines);
  Diagnostic blameRace(const GlobalAccess& access, const std::byte* place,
                       const Store* other) const;
  Diagnostic blameFence(const GlobalAccess& access, const std::byte* place,
                        const Store& store) const;
  Diagnostic blameOrder(const GlobalAccess& access, const std::byte* place,
                        const Transcript::EarlyLoad& early) const;
  void takeDigest();

  const Regions& regions;
  Findings& findings;
  const Setting setting;

  uint64_t box = 0;
  uint64_t asos = 0, fences = 0; ///< The second counts the cache operations too.
  uint64_t stores = 0, hash = 0;
  std::vector<std::pair<std::byte*, uint32_t>> overwritten; ///< Where `saved` came from.
  std::vector<std::byte> saved;
};

} // namespace tw::tpc::sim
