// The kernel headers of the SFPU functions, written from the table of tile functions.
#pragma once

#include <map>
#include <string>

namespace tw::tensix {

/// Text by path under api/compute/.
std::map<std::string, std::string> sfpuHeaders();

} // namespace tw::tensix
