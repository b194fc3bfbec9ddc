// The older path of this header.
#pragma once

#include "api/debug/dprint_tile.h"
