// The calls by which a kernel marks regions for the profilers; see abi.h.
#pragma once

#define TW_PROFILE_CALLS(X)
