// The host's side of the gather kit's kernels/records.h: a struct of 32-bit fields as runtime
// arguments.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <vector>

namespace tw::ops {

/// Returns the index of the record's first word.
template <typename Record>
uint32_t appendRecord(std::vector<uint32_t>& arguments, const Record& record) {
  const auto words = std::bit_cast<std::array<uint32_t, sizeof(Record) / sizeof(uint32_t)>>(record);
  arguments.insert(arguments.end(), words.begin(), words.end());
  return arguments.size() - words.size();
}

} // namespace tw::ops
