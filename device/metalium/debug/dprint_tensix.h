// The older path of this header.
#pragma once

#include "api/debug/dprint_tensix.h"
