// The exact arithmetic: runs commands in float32 throughout.
//
// Pages keep their size and format, so a pack still writes narrow bytes. The float32 tile is noted
// beside them, and unpack takes each element from that note for as long as its bytes have only been
// moved. Only a command that touches some bytes touches their notes, so whatever orders commands
// orders notes too, and the results are the same on any number of threads.
#pragma once

#include "tensix/data/ByteNotes.h"
#include "tensix/data/Command.h"
#include "tensix/data/numerics/Elements.h"

#include <memory>
#include <mutex>

namespace tw::tensix {

/// The notes of bytes that are on their way to another chip.
struct CarriedValues;

class ExactValues {
public:
  /// The memories of all cores, one after another. Any other address is a tensor's.
  struct Memories {
    uint32_t cores = 0;
    const std::byte* l1 = nullptr;
    size_t l1Bytes = 0;
    size_t tensorsBegin = 0; ///< In each L1.
    const std::byte* registers = nullptr;
    size_t registerBytes = 0;
  };

  explicit ExactValues(const Memories& memories) : memories(memories), homes(memories.cores + 1) {}

  /// In place of `execute`, from any thread. A command with a chip's arithmetic adds the error that
  /// it makes there, and no other; see AddedError.h. Such a pack rounds as if to `formatB`.
  void run(const Command& command);
  /// For bytes that something other than a command writes.
  void forget(const std::byte* bytes, size_t size);
  /// As `decodeElements`, but with all the bits that are known.
  void read(const std::byte* bytes, DataFormat format, std::span<float> values) const;
  /// Whether any of the bytes are the rounded form of something.
  bool knows(const std::byte* bytes, size_t size) const;

  std::shared_ptr<const CarriedValues> carry(const std::byte* bytes, size_t size) const;
  /// For a copy that has just been made of the carried bytes from `offset` on.
  void restore(const CarriedValues& carried, size_t offset, const std::byte* to, size_t size);

  /// If not, a value keeps its bits in a tensor too, where only `read` can see them.
  bool tensorsRound = true;

private:
  friend struct CarriedValues;

  struct WideTile {
    DataFormat format;
    FloatTile values;
  };
  using Notes = ByteNotes<std::shared_ptr<const WideTile>>;

  /// The notes of one core, or of DRAM. Other cores use its tensors' pages while it runs.
  struct alignas(64) Home {
    std::mutex mutex;
    Notes notes;
  };

  Home& homeOf(const std::byte* bytes) const;
  bool isInTensor(const std::byte* bytes) const;
  void copied(const std::byte* from, const std::byte* to, size_t size);
  void widen(const std::byte*& tiles, DataFormat& format, TileShape shape, uint32_t& stride,
             std::span<FloatTile> room) const;
  void compute(Command command) const;
  void pack(const Command& command);

  const Memories memories;
  mutable std::vector<Home> homes;
};

} // namespace tw::tensix
