// For --exact: runs commands in float32 throughout.
//
// Pages keep their size and format, so a pack still writes narrow bytes. The float32 tile is noted
// beside them, and unpack takes each element from that note for as long as its bytes have only been
// moved.
#pragma once

#include "tensix/data/Command.h"
#include "tensix/data/numerics/Elements.h"
#include "tensix/observe/values/ByteNotes.h"

#include <memory>

namespace tw::tensix {

class ExactValues {
public:
  /// In place of `execute`, for a command that computes.
  void run(Command command);
  void copied(const std::byte* from, const std::byte* to, size_t size) {
    notes.copy(from, to, size);
  }
  void forget(const std::byte* bytes, size_t size) { notes.erase(bytes, size); }

private:
  struct WideTile {
    DataFormat format;
    FloatTile values;
  };

  void read(const std::byte* tile, DataFormat format, FloatTile& values) const;
  void widen(const std::byte*& tiles, DataFormat& format, uint32_t& stride,
             std::span<FloatTile> room) const;
  void pack(Command command);

  ByteNotes<std::shared_ptr<const WideTile>> notes;
  std::array<FloatTile, kDstSlots + 1> operands; ///< A matmul step reads rows + columns tiles.
};

} // namespace tw::tensix
