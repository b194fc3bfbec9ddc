// The pages of a launch's tensors, by the host's addresses: which have been read and written, and
// how to name them to the user.
#pragma once

#include "support/Program.h"
#include "tensix/chip/Buffer.h"

#include <span>

namespace tw::tensix {

/// The coordinates in a tensor of a page's `element`-th element; empty if that is padding.
std::vector<uint32_t> coordinatesIn(const Buffer& tensor, uint32_t page, uint32_t element);

class TensorPages {
public:
  struct Page {
    const std::byte* bytes;
    uint32_t tensor; ///< Among the launch's.
    uint32_t index;
    bool written = false;
  };

  TensorPages(const Program& program, std::span<Buffer* const> tensors);

  /// In the order of their addresses.
  std::span<const Page> all() const { return pages; }
  const Buffer& tensorOf(const Page& page) const { return *tensors[page.tensor]; }
  /// Padding included.
  size_t elementsOf(const Page& page) const;

  void noteRead(const std::byte* bytes, size_t size);
  void noteWritten(const std::byte* bytes, size_t size);

  /// "tile (1, 2) of 'x' (page 6)".
  std::string describe(const Page& page) const;
  /// A note for each output that has pages which nothing wrote.
  std::vector<Note> listUnwritten() const;

private:
  std::span<Page> overlapping(const std::byte* bytes, size_t size);
  std::string nameOf(uint32_t tensor) const;

  const Program& program;
  std::span<Buffer* const> tensors;
  std::vector<Page> pages;
  std::vector<bool> tensorIsRead;
};

} // namespace tw::tensix
