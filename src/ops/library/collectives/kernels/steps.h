// What all kernels of an exchange do with their lists of steps.
#pragma once

#include "gather/records.h"
#include "protocol.h"

#include <algorithm>

namespace exchange {

/// Returns the index of the first argument after the steps.
inline uint32_t endOfSteps(uint32_t steps) { return kWordsOf<Duties> + steps * kWordsOf<Step>; }

template <typename Visit>
inline void forEachStep(Visit visit) {
  for (uint32_t i = 0, steps = get_arg_val<uint32_t>(0); i < steps; ++i)
    visit(recordAt<Step, false>(endOfSteps(i)));
}

/// `visit` gets the number of pieces in each batch.
template <typename Visit>
inline void forEachBatch(const Step& step, uint32_t batch, Visit visit) {
  for (uint32_t done = 0; done < step.pieces; done += batch)
    visit(std::min(batch, step.pieces - done));
}

/// Goes through the pieces of a step in one tensor.
class Cursor {
public:
  Cursor(const Pages& pages, uint32_t first, uint32_t piece) : pages(pages) {
    const uint32_t piecesPerPage = (pages.pageBytes - 1) / pages.pieceBytes + 1;
    const uint32_t index = piece / piecesPerPage;
    offset = piece % piecesPerPage * pages.pieceBytes;
    inRun = index % pages.spacing.run;
    page = first + index / pages.spacing.run * pages.spacing.stride + inRun;
  }

  uint32_t bytes() const { return std::min(pages.pieceBytes, pages.pageBytes - offset); }

  void advance() {
    offset += pages.pieceBytes;
    if (offset < pages.pageBytes)
      return;
    offset = 0;
    ++page;
    if (++inRun == pages.spacing.run) {
      page += pages.spacing.stride - inRun;
      inRun = 0;
    }
  }

  uint32_t page;
  uint32_t offset;

private:
  const Pages& pages;
  uint32_t inRun;
};

inline volatile uint32_t* semaphoreAt(const Pages& pages, uint32_t distance) {
  return reinterpret_cast<volatile uint32_t*>(pages.semaphores + distance);
}

} // namespace exchange
