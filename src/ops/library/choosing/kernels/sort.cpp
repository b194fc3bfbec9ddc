// One stage of a merge sort, which keeps only the first entries of each run if that is all that is
// wanted. The first stage sorts runs of the input's elements, unless the SFPU does that; see
// sort_tiles.cpp. Each later one merges pairs of runs.
//
// An *entry* is an element's key above its position, in one integer. Sorting entries is therefore
// stable, and the last stage gets both the value and the index back from one.

#include "keys.h"
#include "worker.h"

namespace {

using namespace choosing;

constexpr auto kNumber = static_cast<Number>(get_compile_time_arg_val(1));
using Element = Bits<get_compile_time_arg_val(2)>;
constexpr bool kIsNarrow = get_compile_time_arg_val(3); ///< Keys and positions have 16 bits.
constexpr bool kIsFirst = get_compile_time_arg_val(4);
constexpr uint32_t kIndexBytes = get_compile_time_arg_val(5); ///< 0 unless this stage is the last.
using Entry = std::conditional_t<kIsNarrow, uint32_t, uint64_t>;
using Index = Bits<kIndexBytes>;

enum Tensor : uint8_t { kFrom, kTo, kIndices };
constexpr uint32_t kPositionBits = 4 * sizeof(Entry);
using Key = Keys<Element, kNumber>;

/// Makes `count` entries, which the two sorted runs have between them.
void merge(const Entry* a, const Entry* aEnd, const Entry* b, const Entry* bEnd, Entry* to,
           uint32_t count) {
  Entry* const end = to + count;
  if (a != aEnd && b != bEnd) {
    for (Entry left = *a, right = *b; to != end;) {
      if (left < right) {
        *to++ = left;
        if (++a == aEnd)
          break;
        left = *a;
      } else {
        *to++ = right;
        if (++b == bEnd)
          break;
        right = *b;
      }
    }
  }
  for (const Entry* rest = a != aEnd ? a : b; to != end;)
    *to++ = *rest++;
}

class Stage {
public:
  void sortRun(uint32_t job) {
    const uint32_t run = job % runs.count();
    const uint32_t end = run * runs.span + runs.elementsOf(run);
    const uint32_t room = runs.room();
    uint32_t held = 0;
    uint32_t worst = ~0U; // The key that a new element has to match or beat.
    for (uint32_t first = run * runs.span; first < end; first += kChunk) {
      const uint32_t count = std::min(kChunk, end - first);
      startRead<kFrom>(job / runs.count(), first, count, chunk);
      awaitReads();
      for (uint32_t i = 0; i < count; ++i) {
        const uint32_t key = Key::of(chunk[i]) ^ flip;
        if (key > worst)
          continue;
        if (held == room) {
          held = sortHeld(held);
          worst = entries[held - 1] >> kPositionBits;
        }
        entries[held++] = Entry{key} << kPositionBits | (first + i);
      }
    }
    held = sortHeld(held);
    write(job, 0, held);
  }

  void mergePiece(uint32_t job) {
    Runs halves = runs;
    halves.span /= 2;
    const uint32_t page = job / runs.pieces();
    const uint32_t run = page % runs.count();
    const uint32_t first = job % runs.pieces() * runs.piece;
    if (first >= runs.lengthOf(run))
      return;
    const uint32_t count = std::min(runs.piece, runs.lengthOf(run) - first);
    const uint32_t left = page / runs.count() * halves.count() + 2 * run;
    const uint32_t lengths[] = {halves.lengthOf(2 * run), halves.lengthOf(2 * run + 1)};

    // How many of the `first` entries before this piece come from the left run.
    uint32_t low = first - std::min(first, lengths[1]);
    for (uint32_t high = std::min(first, lengths[0]); low < high;) {
      const uint32_t middle = (low + high) / 2;
      const Entry* a = startRead<kFrom>(left, middle, 1, spare);
      const Entry* b = startRead<kFrom>(left + 1, first - middle - 1, 1, other);
      awaitReads();
      if (*a < *b)
        low = middle + 1;
      else
        high = middle;
      fence();
    }
    const uint32_t fromLeft = std::min(count, lengths[0] - low);
    const uint32_t fromRight = std::min(count, lengths[1] - (first - low));
    const Entry* a = startRead<kFrom>(left, low, fromLeft, spare);
    const Entry* b = startRead<kFrom>(left + 1, first - low, fromRight, other);
    awaitReads();
    merge(a, a + fromLeft, b, b + fromRight, entries, count);
    write(page, first, count);
  }

private:
  /// Returns how many stay.
  uint32_t sortHeld(uint32_t held) {
    for (uint32_t length = 1; length < held; length *= 2) {
      for (uint32_t first = 0; first < held; first += 2 * length) {
        const uint32_t middle = std::min(first + length, held);
        const uint32_t end = std::min(middle + length, held);
        merge(entries + first, entries + middle, entries + middle, entries + end, spare + first,
              end - first);
      }
      std::swap(entries, spare);
    }
    return std::min(held, runs.most);
  }

  void write(uint32_t page, uint32_t first, uint32_t count) {
    if constexpr (kIndexBytes == 0) {
      fence();
      startWrite<kTo>(page, first, count, entries);
    } else {
      for (uint32_t i = 0; i < count; ++i) {
        const Entry entry = entries[i];
        values[i] = Key::element((entry >> kPositionBits) ^ flip);
        indices[i] = entry & ((Entry{1} << kPositionBits) - 1);
      }
      fence();
      startWrite<kTo>(page, first, count, values);
      startWrite<kIndexBytes ? kIndices : kTo>(page, first, count, indices);
    }
  }

  const Runs runs = recordAt<Runs>(kIndexBytes == 0 ? 2 : 3);
  const uint32_t flip = runs.descending ? Key::kAll : 0;
  const uint32_t capacity = kIsFirst ? runs.room() : runs.piece;
  Memory memory;
  Entry* entries = memory.take<Entry>(capacity);
  Entry* spare = memory.take<Entry>(capacity);
  Entry* const other = memory.take<Entry>(kIsFirst ? 0 : capacity);
  Element* const chunk = memory.take<Element>(kIsFirst ? kChunk : 0);
  Element* const values = memory.take<Element>(kIndexBytes ? runs.piece : 0);
  Index* const indices = memory.take<Index>(kIndexBytes ? runs.piece : 0);
};

} // namespace

void kernel_main() {
  Stage stage;
  forJobs([&](uint32_t job) {
    if constexpr (kIsFirst)
      stage.sortRun(job);
    else
      stage.mergePiece(job);
  });
}
