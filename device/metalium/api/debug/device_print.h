// DEVICE_PRINT, which is DPRINT under its other name.
#pragma once

#include "api/debug/dprint.h"
