// Transposes the tiles of keys that heads.cpp sends, a batch at a time.

#include "api/compute/transpose.h"
#include "heads.h"
#include "sections.h"

using namespace attention;
using namespace heads;

void kernel_main() {
  compute_kernel_hw_startup(kToTranspose, kTransposed);
  transpose_init(kToTranspose);
  const auto end = get_arg_val<uint32_t>(2 * kKeySection + 1);
  for (auto first = get_arg_val<uint32_t>(2 * kKeySection); first < end; first += kBatch) {
    cb_wait_front(kToTranspose, kBatch);
    send(kTransposed, kBatch, least(kBatch, end - first), [](uint32_t done, uint32_t tiles) {
      for (uint32_t slot = 0; slot < tiles; ++slot)
        transpose_tile(kToTranspose, done + slot, slot);
    });
    cb_pop_front(kToTranspose, kBatch);
  }
}
