// Multiplication and division by a constant, which Metalium spells out for its small processors.
// The compiler finds the same sequences by itself.
#pragma once

#include <cstdint>

constexpr uint32_t mulsi3(uint32_t a, uint32_t b) { return a * b; }
template <uint32_t Divisor>
constexpr uint32_t udivsi3_const_divisor(uint32_t n) {
  return n / Divisor;
}
template <uint32_t Divisor>
constexpr uint32_t umodsi3_const_divisor(uint32_t n) {
  return n % Divisor;
}
