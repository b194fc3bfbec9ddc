// What the study has measured of one kind of launch. Every error is the root mean square of an
// output's differences from the exact run, over that of its values; of several outputs, the
// largest.
#pragma once

#include "support/Program.h"

#include <span>

namespace tw::tensix::precision {

/// The exact run has float32's errors, so it cannot show smaller ones.
inline constexpr double kSmallestError = 1e-6;

/// Who has written the kernels, which decides what the user can change.
enum class Author : uint8_t { Compiler, User, Library };

/// How far a tensor is from the exact run.
struct OutputError {
  std::string name;
  double error = 0;
  uint64_t nonFinite = 0; ///< Elements that are finite in only one run; `error` omits them.
  std::vector<uint32_t> worstElement;
  float value = 0; ///< Of that element.
  float exactValue = 0;
};

/// The commands of one line that round in one way.
struct Rounding {
  enum class Kind : uint8_t { Sums, Elementwise, Approximation, Pack };

  SourceLocation line;
  Kind kind = Kind::Elementwise;
  std::string subject; ///< The function that is approximated, or the buffer of a pack.
  std::vector<std::string> operations;
  std::optional<MathFidelity> fidelity; ///< If it multiplies on the FPU.
  bool narrowDst = false;
  bool cutsFloat32 = false;                ///< It reads such a buffer through SrcA or SrcB.
  DataFormat format = DataFormat::Float32; ///< Of a pack.
  bool isHidden = false;   ///< Its buffer is the compiler's, which may serve several values.
  bool isHarmless = false; ///< A pack of what its format can hold.
  double error = 0;        ///< With only these commands rounding.

  bool isSame(const Rounding& other) const {
    return line.line == other.line.line && kind == other.kind && subject == other.subject &&
           line.file == other.line.file;
  }
};

/// One thing that the user can change.
struct Change {
  enum class Kind : uint8_t { WideDst, Fidelity, Accurate, Format, UnpackToDst };

  Kind kind = Kind::WideDst;
  MathFidelity fidelity = MathFidelity::HiFi4;
  std::string subject;                     ///< The function or the buffer.
  SourceLocation location;                 ///< Of the function's call, or of the buffer.
  DataFormat format = DataFormat::Float32; ///< The buffer's new one.
  std::string tensor;                      ///< To which the buffer is written, if to one.
  bool staysInCompute = false;             ///< Only pack and unpack use the buffer.
  bool unpacksToDst = false;               ///< The buffer does so from now on.
  bool needsFullSync = false;              ///< The kernel uses more slots than half of DST has.

  bool bearsOn(const Rounding& rounding) const;
  /// Whether the user has to edit the kernels too, so that the trial only comes near to the result.
  bool isEstimate() const { return kind == Kind::Format; }
};

struct Outcome {
  double error = 0;
  uint64_t cycles = 0;
};

struct Remedy {
  Change change;
  std::optional<Outcome> alone;
  Outcome withEarlier;
};

/// A change that the launch does not survive.
struct Obstacle {
  Change change;
  std::string reason;
};

struct Findings {
  std::string name;
  SourceLocation location;
  std::string kernel; ///< The compute kernel.
  Author author = Author::Compiler;
  uint64_t launches = 0;
  double leastError = 0; ///< Of all of them, as is the next.
  double greatestError = 0;

  // The rest is of one launch.
  uint64_t number = 0; ///< From 1.
  std::string failure; ///< Of a trial that the study needs.
  Outcome outcome;
  std::vector<OutputError> outputs;
  std::vector<Rounding> roundings; ///< The largest error first.
  std::vector<Remedy> remedies;
  std::vector<Obstacle> obstacles;
};

/// The report. The least accurate come first.
std::string describe(std::vector<const Findings*> kinds);

} // namespace tw::tensix::precision
