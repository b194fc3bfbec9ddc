// For --check-values: follows each NaN and infinity from where it arises.
//
// Every element that is not finite carries an origin, noted beside its bytes in DST, L1 or a
// tensor. A result takes the origin of an operand that explains it: a NaN that of a NaN, an
// infinity that of either. Otherwise it has arisen in this operation. What is masked away loses its
// origin, so only the outputs need to be searched, once, at the end.
//
// The chip often has a finite number where IEEE 754 has none. So such an element also carries the
// value that it would have, and each command is run a second time on those; see IeeeResults.h.
#pragma once

#include "tensix/data/ByteNotes.h"
#include "tensix/data/Command.h"
#include "tensix/data/numerics/Elements.h"
#include "tensix/observe/values/TensorPages.h"

#include <deque>
#include <functional>

namespace tw::tensix {

struct Processor;

class NonFiniteTracer {
public:
  explicit NonFiniteTracer(const TensorPages& pages);

  /// For a command that computes, which `run` does.
  void follow(const Processor& processor, const Command& command, const std::function<void()>& run);
  void copied(const std::byte* from, const std::byte* to, size_t size) {
    notes.copy(from, to, size);
  }
  void stored(const Processor& processor, const std::byte* bytes, size_t size);

  /// A finding if a page that the launch has written holds a NaN or an infinity, or would.
  std::optional<Diagnostic> checkOutputs(const SourceLocation& launch) const;

private:
  using Page = TensorPages::Page;

  struct Origin {
    const Processor* processor = nullptr; ///< Null if it was in `page` before the launch.
    uint32_t site = 0;
    const Page* page = nullptr;
    std::string what;              ///< Empty for a store.
    const Origin* cause = nullptr; ///< Of the infinity from which a NaN came.
  };
  struct Element {
    const Origin* origin; ///< Null if it is finite.
    float value;          ///< By IEEE 754.
  };
  using Elements = std::array<Element, kTileElements>;

  struct Trace {
    const Page* source = nullptr;  ///< The page of a tensor from which it is chiefly computed.
    const Origin* ofAll = nullptr; ///< Or, for a tile of `format`:
    std::shared_ptr<const Elements> ofEach;
    DataFormat format = DataFormat::Float32;

    bool operator==(const Trace&) const = default;
  };

  class Step;

  static const char* nameOf(float value);
  static std::string digitsOf(float value);

  void followVector(const Processor& processor, const Command& command,
                    const std::function<void()>& run);
  /// With each NaN and infinity that the chip has replaced put back.
  void readValues(const std::byte* bytes, DataFormat format, std::span<float> values) const;
  void readOrigins(const std::byte* bytes, DataFormat format,
                   std::span<const Origin*> origins) const;
  const Page* sourceOf(const std::byte* tile) const;
  Note describe(const Origin* origin, float value, const SourceLocation& launch) const;

  const TensorPages& pages;
  ByteNotes<Trace> notes;
  std::deque<Origin> origins;
  std::map<std::pair<const Processor*, uint32_t>, const Origin*> storeOrigins;
  // Of the current command.
  std::array<FloatTile, kDstSlots + 1> operands;
  std::array<FloatTile, kDstSlots> overwritten; ///< What its results replace.
  std::array<FloatTile, kDstSlots> ieee;
};

} // namespace tw::tensix
