// Files that ship with the product and are read at run time.
#pragma once

#include <filesystem>

namespace tw {

/// The folder that holds lib/, device/ and ops/, found from where this library was loaded.
const std::filesystem::path& resourceRoot();

} // namespace tw
