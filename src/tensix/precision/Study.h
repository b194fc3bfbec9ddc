// --precision: measures where the launches of a process lose accuracy, and what would help.
//
// Nothing is derived from a model. After the real launch, the same launch is repeated on the same
// inputs in several trials, and memory is then put back:
//
//   1. Exactly. That is the reference, to which the outputs of all others are compared.
//   2. For each rounding of the source, with only that one as on the chip; see Steering.h.
//   3. As on the chip, with a setting or a format changed; see Remedies.h.
//
// A launch that repeats an earlier one gets only the first trial, unless it is clearly less
// accurate.
#pragma once

#include "support/Program.h"

#include <memory>
#include <mutex>

namespace tw::tensix {

namespace precision {
class Bench;
struct Findings;
} // namespace precision

class PrecisionStudy {
public:
  /// After a launch that has ended well. Any thread may call this.
  void add(precision::Bench& bench);
  /// The text of the report on all launches so far.
  std::string report() const;

private:
  mutable std::mutex mutex;
  std::map<std::string, size_t> byKind;
  std::vector<std::shared_ptr<precision::Findings>> kinds; ///< In the order of their first launch.
};

/// What the host knows of one launch, and its program does not.
struct PrecisionRequest {
  std::shared_ptr<PrecisionStudy> study;
  SourceLocation caller; ///< The user's line that launches it.
  /// For TT-Lang: where the buffers that are not the compiler's are declared, and the operation as
  /// compiled with fp32_dest_acc_en=True.
  std::vector<SourceLocation> declaredBuffers;
  std::optional<Program> withWideDst;
};

} // namespace tw::tensix
