// Writes the two headers of device/tpc/include that come from the tables.
#pragma once

#include <string>
#include <string_view>

namespace tw::tpc::frontend {

/// The text of "tpc-defs.h" or "tpc-intrinsics.h". Throws `Error` for any other name.
std::string generatedHeader(std::string_view name);

} // namespace tw::tpc::frontend
