// Zeroed host memory that costs nothing until it is touched.
#pragma once

#include <cstddef>
#include <utility>

namespace tw::host {

class Memory {
public:
  Memory() = default;
  /// Throws `Error` if the host has no room.
  explicit Memory(size_t size);
  Memory(Memory&& other) noexcept { *this = std::move(other); }
  Memory& operator=(Memory&& other) noexcept {
    std::swap(bytes, other.bytes);
    std::swap(size, other.size);
    return *this;
  }
  ~Memory();

  /// For memory that will be used densely.
  void preferHugePages() const;
  /// Makes any access to the first `pageBytes()` fault.
  void guardFirstPage() const;

  std::byte* data() const { return bytes; }

private:
  std::byte* bytes = nullptr;
  size_t size = 0;
};

size_t pageBytes();

} // namespace tw::host
