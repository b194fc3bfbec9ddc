// The outputs of a launch's exact run, before they are rounded to their tensors' formats.
#pragma once

#include "tensix/precision/Checkpoints.h"
#include "tensix/precision/Findings.h"

namespace tw::tensix::precision {

class Reference {
public:
  /// Takes the pages of floats that the exact run on `machine` has just packed or changed.
  Reference(const Machine& machine, const Checkpoints& checkpoints);

  /// Compares what the tensors hold now, with the further bits that `exact` knows if it is given.
  std::vector<OutputError> compare(const ExactValues* exact = nullptr) const;

private:
  struct Output {
    Buffer* tensor;
    std::string name;
    size_t pageElements;
    std::vector<uint32_t> pages;
    std::vector<float> values; ///< A NaN for padding.
  };

  OutputError compare(const Output& output, const ExactValues* exact) const;

  std::vector<Output> outputs;
};

/// The one figure for all outputs.
double errorOf(std::span<const OutputError> outputs);

} // namespace tw::tensix::precision
