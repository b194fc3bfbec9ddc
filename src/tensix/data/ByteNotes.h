// Notes on ranges of the host's memory, which follow the bytes when these are copied. The exact
// arithmetic and --check-values keep in them what the chip's formats have no room for.
#pragma once

#include <algorithm>
#include <cstddef>
#include <map>
#include <vector>

namespace tw::tensix {

template <typename Note>
class ByteNotes {
public:
  /// `size` bytes that were `offset` bytes into the range for which the note was written.
  struct Piece {
    Note note;
    size_t size = 0;
    size_t offset = 0;
  };

  /// Each with its position in a range.
  using Pieces = std::vector<std::pair<size_t, Piece>>;

  /// Calls `visit(position from at, piece)` for each noted part of a range, in order.
  template <typename Visit>
  void forEach(const std::byte* at, size_t size, Visit visit) const {
    auto next = pieces.upper_bound(at);
    if (next != pieces.begin())
      --next;
    for (; next != pieces.end() && next->first < at + size; ++next) {
      const auto& [start, piece] = *next;
      const std::byte* begin = std::max(start, at);
      const std::byte* end = std::min(start + piece.size, at + size);
      if (begin < end)
        visit(static_cast<size_t>(begin - at),
              Piece{piece.note, static_cast<size_t>(end - begin), piece.offset + (begin - start)});
    }
  }

  void erase(const std::byte* at, size_t size) {
    split(at);
    split(at + size);
    pieces.erase(pieces.lower_bound(at), pieces.lower_bound(at + size));
  }

  /// A piece that continues the one before it becomes part of it.
  void set(const std::byte* at, Piece piece) {
    erase(at, piece.size);
    if (auto next = pieces.lower_bound(at); next != pieces.begin()) {
      auto& [start, before] = *--next;
      if (start + before.size == at && before.offset + before.size == piece.offset &&
          before.note == piece.note) {
        before.size += piece.size;
        return;
      }
    }
    if (piece.size != 0)
      pieces.emplace(at, std::move(piece));
  }

  Pieces within(const std::byte* at, size_t size) const {
    Pieces found;
    forEach(at, size,
            [&](size_t position, Piece piece) { found.emplace_back(position, std::move(piece)); });
    return found;
  }

  void replace(const std::byte* at, size_t size, Pieces others) {
    erase(at, size);
    for (auto& [position, piece] : others)
      set(at + position, std::move(piece));
  }

  /// The ranges may overlap.
  void copy(const std::byte* from, const std::byte* to, size_t size) {
    replace(to, size, within(from, size));
  }

private:
  /// Afterwards no piece reaches across `at`.
  void split(const std::byte* at) {
    auto next = pieces.lower_bound(at);
    if (next == pieces.begin())
      return;
    auto& [start, piece] = *std::prev(next);
    if (start + piece.size <= at)
      return;
    const auto kept = static_cast<size_t>(at - start);
    pieces.emplace_hint(next, at, Piece{piece.note, piece.size - kept, piece.offset + kept});
    piece.size = kept;
  }

  std::map<const std::byte*, Piece> pieces;
};

} // namespace tw::tensix
