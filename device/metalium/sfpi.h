// SFPI, Tenstorrent's C++ dialect for the vector unit; docs/reference/sfpi.md describes it.
#pragma once

#include "tilewright/sfpi/conversions.h"
#include "tilewright/sfpi/earlier.h"
#include "tilewright/sfpi/functions.h"
#include "tilewright/sfpi/modes.h"
#include "tilewright/sfpi/registers.h"
#include "tilewright/sfpi/tables.h"

#include <limits>
