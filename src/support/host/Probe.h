// Tries foreign code in a copy of this process, where a crash does no harm.
#pragma once

#include <cstdint>
#include <functional>
#include <string_view>

namespace tw::host {

/// `Unknown` if the code throws, takes seconds, or cannot be tried.
enum class Outcome : uint8_t { Returns, Crashes, Unknown };

/// `reader` gets a copy of `bytes` after which nothing can be read, to the next word; or null if
/// there are none. Whatever it prints or changes in memory is lost.
Outcome probe(std::string_view bytes, const std::function<void(void*)>& reader);

} // namespace tw::host
