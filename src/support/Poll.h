// How a long run of either simulator keeps in touch with its caller.
#pragma once

#include <functional>
#include <string>

namespace tw {

/// Says, in one line, how far the run has come.
using Progress = std::function<std::string()>;

/// Called now and then, on the caller's thread. It ends the run by throwing.
using Poll = std::function<void(const Progress&)>;

} // namespace tw
