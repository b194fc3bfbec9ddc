// Prints a slot of DST. The chip's configuration registers are not modelled, and cannot be printed.
#pragma once

#include "api/debug/dprint.h"
#include "tilewright/compute.h"

template <bool print_by_face = false>
ALWI void dprint_tensix_dest_reg([[maybe_unused]] int slot = 0) {
#ifdef TRISC_MATH
  TW_PRINTING() tw::host::printDst(slot, print_by_face);
#endif
}
