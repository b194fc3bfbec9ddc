#include "tensix/data/ByteNotes.h"

#include <gtest/gtest.h>

#include <array>
#include <random>

namespace tw::tensix {
namespace {

/// The reference keeps, for each byte, its note and its offset in that note.
TEST(ByteNotes, AgreesWithANoteForEachByte) {
  constexpr size_t kSize = 64;
  using Plain = std::array<std::pair<int, size_t>, kSize>;
  const std::array<std::byte, kSize> memory = {};
  for (uint32_t seed = 0; seed < 50; ++seed) {
    std::mt19937 random(seed);
    ByteNotes<int> notes;
    Plain want = {};
    for (int step = 0; step < 100; ++step) {
      const size_t size = random() % 20;
      const size_t at = random() % (kSize - size);
      const size_t from = random() % (kSize - size);
      const Plain before = want;
      const int note = static_cast<int>(random() % 4) - 1; // Below 0 copies, and 0 erases.
      const size_t offset = random() % 2 * at;
      if (note < 0)
        notes.copy(&memory[from], &memory[at], size);
      else if (note == 0)
        notes.erase(&memory[at], size);
      else
        notes.set(&memory[at], {note, size, offset});
      for (size_t i = 0; i < size; ++i)
        want[at + i] = note < 0 ? before[from + i] : std::pair(note, note == 0 ? 0 : offset + i);

      Plain got = {};
      notes.forEach(memory.data(), kSize, [&](size_t position, const auto& piece) {
        for (size_t i = 0; i < piece.size; ++i)
          got[position + i] = {piece.note, piece.offset + i};
      });
      ASSERT_EQ(got, want) << "seed " << seed << ", step " << step;
    }
  }
}

} // namespace
} // namespace tw::tensix
