// The arithmetic of commands, in SIMD code chosen for the host at run time.
//
// An operation works in float32, in one fixed order, and rounds to nearest even at DST's width once
// per tile. Every host gets the same bits: sums never run across lanes, and a multiply is fused
// with an add only where the product is exact.
#pragma once

#include "tensix/Command.h"

namespace tw::tensix {

/// Runs any command but `Await`. The calling thread must hold a `FlushDenormals`.
void execute(const Command& command);

/// While one exists, this thread treats denormals as zero, as the chip does.
class FlushDenormals {
public:
  FlushDenormals();
  FlushDenormals(const FlushDenormals&) = delete;
  FlushDenormals& operator=(const FlushDenormals&) = delete;
  ~FlushDenormals();

private:
  unsigned saved;
};

} // namespace tw::tensix
