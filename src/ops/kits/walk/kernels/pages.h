// From a position of the walk to a tensor's page.
#pragma once

#include "api/dataflow/dataflow_api.h"

namespace walk {

/// The common runtime arguments from `table` are the number of axes, and then for each axis, from
/// the fastest, its extent and the stride of each of `tensors` tensors.
inline uint32_t pageAt(uint32_t position, uint32_t table, uint32_t tensors, uint32_t tensor) {
  uint32_t page = 0;
  uint32_t entry = table + 1;
  for (auto axes = get_common_arg_val<uint32_t>(table); axes > 1; --axes, entry += 1 + tensors) {
    const auto extent = get_common_arg_val<uint32_t>(entry);
    page += position % extent * get_common_arg_val<uint32_t>(entry + 1 + tensor);
    position /= extent;
  }
  return page + position * get_common_arg_val<uint32_t>(entry + 1 + tensor);
}

} // namespace walk
