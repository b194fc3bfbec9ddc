// Loads a struct from the runtime arguments. Its size is whole words, and it has no padding.
#pragma once

#include <array>
#include <cstring>

template <typename Record>
inline constexpr uint32_t kWordsOf = sizeof(Record) / sizeof(uint32_t);

template <typename Record, bool Common = true>
Record recordAt(uint32_t index) {
  std::array<uint32_t, kWordsOf<Record>> words;
#pragma GCC unroll 64 // A loop would cost as much again as the loads.
  for (uint32_t i = 0; i < words.size(); ++i)
    words[i] = Common ? get_common_arg_val<uint32_t>(index + i) : get_arg_val<uint32_t>(index + i);
  return __builtin_bit_cast(Record, words);
}
