// The kernel's arguments.
#pragma once

#include "api/compute/eltwise_unary/exp.h"
#include "arguments.h"
#include "lines/part.h"

namespace normalization {

using lines::Finish, lines::Finishing, lines::Fold, lines::kInput, lines::kResult, lines::load;

constexpr Recipe kRecipe = {static_cast<Kind>(get_compile_time_arg_val(0)),
                            static_cast<Stage>(get_compile_time_arg_val(1)),
                            get_compile_time_arg_val(2) != 0,
                            get_compile_time_arg_val(3) != 0,
                            get_compile_time_arg_val(4) != 0,
                            get_compile_time_arg_val(5) != 0,
                            get_compile_time_arg_val(6) != 0,
                            get_compile_time_arg_val(7),
                            get_compile_time_arg_val(8),
                            get_compile_time_arg_val(9),
                            get_compile_time_arg_val(10)};
constexpr auto kAddendSpread = BroadcastType::ADDEND_SPREAD;
/// What finds the centre of a line.
constexpr Fold kCentreFold = kRecipe.isSoftmax() ? Fold::Max : Fold::Sum;

constexpr uint32_t kCentre = lines::kOwn + kCentreOffset;
constexpr uint32_t kScale = lines::kOwn + kScaleOffset;

struct Settings {
  uint32_t block;  ///< The tiles in a section of DST.
  uint32_t factor; ///< The bits of a float.
  Finishing mean;
  Finishing scale;
};

inline void exponentials(uint32_t first, uint32_t count) {
  exp_tile_init<kRecipe.approximates>();
  for (uint32_t slot = first; slot < first + count; ++slot)
    exp_tile<kRecipe.approximates>(slot);
}

/// Ends the section of DST, and pushes a statistic or a result.
inline void deliver(uint32_t buffer) {
  if (buffer == kResult)
    return lines::storeResult();
  store(buffer);
  cb_wait_front(buffer, 1);
}

} // namespace normalization
