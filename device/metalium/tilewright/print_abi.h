// The calls by which a kernel prints; see abi.h.
#pragma once

#define TW_PRINT_CALLS(X)
