// Changes the formats that the unpacker reads.
#pragma once

#include "tilewright/compute.h"

namespace ckernel {

ALWI void reconfig_data_format(uint32_t a, uint32_t b) { UNPACK(tw::host::sourceFormats(a, b)); }
ALWI void reconfig_data_format_srca(uint32_t a) { reconfig_data_format(a, tw::abi::kNoBuffer); }
ALWI void reconfig_data_format_srcb(uint32_t b) { reconfig_data_format(tw::abi::kNoBuffer, b); }

} // namespace ckernel
