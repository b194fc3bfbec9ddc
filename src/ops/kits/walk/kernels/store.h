#pragma once

#include "api/compute/common.h"

/// Ends the section of DST, and pushes its slot 0.
inline void store(uint32_t buffer) {
  tile_regs_commit();
  cb_reserve_back(buffer, 1);
  tile_regs_wait();
  pack_reconfig_data_format(buffer);
  pack_tile(0, buffer);
  tile_regs_release();
  cb_push_back(buffer, 1);
}
