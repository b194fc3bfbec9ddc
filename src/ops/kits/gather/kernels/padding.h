// Overwrites the padding of a tile in L1, whatever it holds.
#pragma once

#include "api/dataflow/dataflow_api.h"

#include <algorithm>
#include <cstring>
#include <tt-metalium/constants.hpp>

/// Starts reads of the core's zeros, which are quicker than stores. The address is aligned.
__attribute__((noinline)) inline void readZeros(uint32_t address, uint32_t bytes) {
  const uint64_t zeros = get_noc_addr(MEM_ZEROS_BASE);
  for (uint32_t done = 0; done < bytes; done += MEM_ZEROS_SIZE)
    noc_async_read(zeros, address + done, std::min<uint32_t>(bytes - done, MEM_ZEROS_SIZE));
}

/// Repeats an element of 1, 2 or 4 bytes.
__attribute__((noinline)) inline void fillElements(uint32_t address, uint32_t count,
                                                   uint32_t elementBytes, uint32_t bits) {
  auto* const first = reinterpret_cast<uint8_t*>(address);
  const uint32_t bytes = count * elementBytes;
  if (bytes == 0)
    return;
  if (bits == 0) {
    memset(first, 0, bytes);
    return;
  }
  memcpy(first, &bits, elementBytes);
  for (uint32_t done = elementBytes; done < bytes; done *= 2)
    memcpy(first + done, first, std::min(done, bytes - done));
}

/// Fills all but the first `rows` x `columns` elements. A block float can be filled only with zero:
/// its mantissas are cleared, and the exponents stay for the elements that share them.
inline void fillPadding(uint32_t tile, uint32_t elementBits, bool isBlockFloat, uint32_t rows,
                        uint32_t columns, uint32_t bits = 0) {
  constexpr uint32_t kSide = tt::constants::FACE_WIDTH;
  constexpr uint32_t kExponentBytes = tt::constants::TILE_HW / kSide;
  const uint32_t elements = isBlockFloat ? tile + kExponentBytes : tile;
  const auto fill = [&](uint32_t begin, uint32_t end) {
    if (elementBits >= 8) {
      fillElements(elements + begin * elementBits / 8, end - begin, elementBits / 8, bits);
      return;
    }
    if (begin % 2 != 0) // The even element has the low half of a byte.
      *reinterpret_cast<uint8_t*>(elements + begin++ / 2) &= 0x0F;
    fillElements(elements + begin / 2, (end - begin) / 2, 1, 0);
  };
  const auto within = [&](uint32_t count, uint32_t half) {
    return std::min(count - std::min(count, half * kSide), kSide);
  };
  for (uint32_t face = 0; face < 4; ++face) {
    const uint32_t first = face * kSide * kSide;
    const uint32_t keptColumns = within(columns, face % 2);
    const uint32_t keptRows = keptColumns == 0 ? 0 : within(rows, face / 2);
    for (uint32_t row = 0; row < keptRows && keptColumns < kSide; ++row)
      fill(first + row * kSide + keptColumns, first + (row + 1) * kSide);
    fill(first + keptRows * kSide, first + kSide * kSide);
  }
}
