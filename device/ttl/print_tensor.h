// Prints of tensors. For data-movement kernels.
#pragma once

#include "print.h"
#include "scratch.h"

namespace ttlang {

/// Reads `count` pages of `bytes` through this kernel's window, which lies after scratch `word`.
template <typename Tensor>
FORCE_INLINE void print_tensor(const Tensor& tensor, uint32_t count, uint32_t bytes,
                               DataFormat format, uint32_t word) {
  TW_PRINTING() {
    constexpr uint32_t size = kPrintWindowBytes;
    const uint32_t window = (scratch_word(word) + (size - 1)) / size * size + size * noc_index;
    for (uint32_t page = 0; page < count; ++page) {
      DPRINT("{}: ", page);
      for (uint32_t offset = 0; offset < bytes; offset += size) {
        const uint32_t part = bytes - offset < size ? bytes - offset : size;
        TW_PRINT_FETCH(tensor.get_noc_addr(page, offset), window, part);
        print_elements(window, part, format);
      }
      DPRINT("\n");
    }
  }
}

} // namespace ttlang
