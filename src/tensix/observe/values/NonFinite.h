// For --check-values: follows each NaN and infinity from where it arises.
//
// Every element that is not finite carries an origin, noted beside its bytes in DST, L1 or a
// tensor. A result takes the origin of an operand that explains it: a NaN that of a NaN, an
// infinity that of either. Otherwise it has arisen in this operation. What is masked away loses its
// origin, so only the outputs need to be searched, once, at the end.
#pragma once

#include "tensix/data/Command.h"
#include "tensix/data/numerics/Elements.h"
#include "tensix/observe/values/ByteNotes.h"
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

  /// Throws `Error` if a page that the launch has written holds a NaN or an infinity.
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
  using Origins = std::array<const Origin*, kTileElements>;

  struct Trace {
    const Page* source = nullptr;  ///< The page of a tensor from which it is chiefly computed.
    const Origin* ofAll = nullptr; ///< Or, for a tile of `format`:
    std::shared_ptr<const Origins> ofEach;
    DataFormat format = DataFormat::Float32;

    bool operator==(const Trace&) const = default;
  };

  class Step;

  void readOrigins(const std::byte* bytes, DataFormat format,
                   std::span<const Origin*> origins) const;
  const Page* sourceOf(const std::byte* tile) const;
  Note describe(const Origin* origin, float value, const SourceLocation& launch) const;

  const TensorPages& pages;
  ByteNotes<Trace> notes;
  std::deque<Origin> origins;
  std::map<std::pair<const Processor*, uint32_t>, const Origin*> storeOrigins;
  std::array<FloatTile, kDstSlots> overwritten; ///< What the current command's results replaced.
};

} // namespace tw::tensix
