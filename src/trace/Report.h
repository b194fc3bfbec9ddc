// What a launch measured.
#pragma once

#include <cstdint>
#include <map>
#include <string>

namespace tw::trace {

struct Report {
  std::string name;
  std::string chip;
  uint32_t nodes = 0;
  uint64_t cycles = 0; ///< From the launch until the last processor ends.
  double clockGhz = 1;
  uint64_t dramBytesRead = 0;
  uint64_t dramBytesWritten = 0;
  std::map<std::string, std::string> sources; ///< The C++ that ran, by kernel name.

  double seconds() const { return static_cast<double>(cycles) / (clockGhz * 1e9); }
  std::string summary() const;
};

} // namespace tw::trace
