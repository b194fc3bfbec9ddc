// The newest name of the profiler's header.
#pragma once

#include "tools/profiler/kernel_profiler.hpp"
