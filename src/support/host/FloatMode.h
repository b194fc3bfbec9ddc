// How the calling thread's floating-point unit rounds. Both chips treat denormals as zero.
#pragma once

#include <cstdint>
#include <xmmintrin.h>

namespace tw::host {

enum class Rounding : uint8_t { NearestEven, TowardZero, Up, Down };

/// Also masks every exception, and makes denormal operands and results zero.
inline void setFlushingMode(Rounding rounding) {
  constexpr unsigned kMaskedAndFlushing = 0x9FC0;
  constexpr unsigned kModes[] = {_MM_ROUND_NEAREST, _MM_ROUND_TOWARD_ZERO, _MM_ROUND_UP,
                                 _MM_ROUND_DOWN};
  _mm_setcsr(kMaskedAndFlushing | kModes[static_cast<unsigned>(rounding)]);
}

/// While one exists, this thread rounds to nearest and treats denormals as zero.
class FlushDenormals {
public:
  FlushDenormals() { setFlushingMode(Rounding::NearestEven); }
  FlushDenormals(const FlushDenormals&) = delete;
  FlushDenormals& operator=(const FlushDenormals&) = delete;
  ~FlushDenormals() { _mm_setcsr(saved); }

private:
  unsigned saved = _mm_getcsr();
};

} // namespace tw::host
