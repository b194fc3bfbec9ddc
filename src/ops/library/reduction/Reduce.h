// The device operation behind the reductions. A line is the tiles that give one tile of the result.
#pragma once

#include "ops/kits/lines/Lines.h"

namespace tw::ops::reduction {

enum class Statistic : uint8_t { Sum, Product, Max, Min, Mean, Variance, Deviation, Argmax };

struct Settings {
  Statistic statistic;
  float scalar = 1;       ///< For the elements.
  bool correction = true; ///< A variance is divided by one less than the count.
  bool fp32_dest_acc_en = true;
  std::optional<NodeRange> area;
};

/// `chosen` says which axes are reduced, and has an entry even for a tensor without axes. `output`
/// has a type.
Tensor reduce(const Settings& settings, const Tensor& input, const std::vector<bool>& chosen,
              bool keepdim, Layout layout, const Output& output);

} // namespace tw::ops::reduction
