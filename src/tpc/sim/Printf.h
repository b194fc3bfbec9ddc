// printf. A kernel stores records in a hidden tensor, and the host makes text of them afterwards.
#pragma once

#include <cstdint>
#include <span>
#include <string>

namespace tw::tpc::sim {

/// Appends the text of the records at the start of `words`, and returns the words that they take.
/// A record is a marker, a value and the format's bytes up to a NUL.
size_t formatRecords(std::span<const uint32_t> words, std::string& text);

} // namespace tw::tpc::sim
