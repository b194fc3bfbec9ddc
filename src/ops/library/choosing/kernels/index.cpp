// A gather or a scatter along the last axis. Either way a job makes a piece of a row of the result,
// so no two workers write the same element, and of equal indices in a scatter the last wins.

#include "worker.h"

namespace {

using namespace choosing;

using Index = Bits<get_compile_time_arg_val(2)>;
constexpr auto kMeeting = static_cast<Meeting>(get_compile_time_arg_val(3));
/// Elements that are combined have 32 bits.
using Element = Bits<kMeeting == Meeting::Replace ? get_compile_time_arg_val(1) : 4>;
constexpr auto kNumber = static_cast<Number>(get_compile_time_arg_val(4));
constexpr auto kTask = static_cast<Task>(get_compile_time_arg_val(5));

/// A gather has its input in place of the source.
enum Tensor : uint8_t { kInput, kIndex, kSource, kResult, kTensors };
constexpr uint32_t kNoRow = ~0U;

/// The row of the index (1) or of the source (2) that has the coordinates of a row of the result.
uint32_t rowIn(const Indexing& plan, uint32_t tensor, uint32_t row) {
  uint32_t found = 0;
  for (uint32_t axis = 0, stride = 1; axis < plan.axes; ++axis) {
    const uint32_t entry = kTensors + kWordsOf<Indexing> + 3 * axis;
    const auto own = get_common_arg_val<uint32_t>(entry);
    const auto other = get_common_arg_val<uint32_t>(entry + tensor);
    if (row % own >= other)
      return kNoRow;
    found += row % own * stride;
    row /= own;
    stride *= other;
  }
  return found;
}

uint32_t checked(uint32_t index, uint32_t width) {
  ASSERT(index < width);
  return index;
}

template <typename T>
Element meetAs(Element held, Element given) {
  const auto a = __builtin_bit_cast(T, held);
  const auto b = __builtin_bit_cast(T, given);
  if constexpr (kMeeting == Meeting::Max || kMeeting == Meeting::Min) {
    const bool isNan = kNumber == Number::Float && uint32_t{given} << 1 > 0xFF000000;
    return isNan || (kMeeting == Meeting::Max ? b > a : b < a) ? given : held;
  } else {
    return __builtin_bit_cast(Element, kMeeting == Meeting::Add ? a + b : a * b);
  }
}

Element meet(const Element& held, Element given) {
  constexpr bool kCompares = kMeeting == Meeting::Max || kMeeting == Meeting::Min;
  if constexpr (kMeeting == Meeting::Replace)
    return given;
  else if constexpr (kNumber == Number::Float)
    return meetAs<float>(held, given);
  else
    return meetAs<std::conditional_t<kNumber == Number::Signed && kCompares, int32_t, uint32_t>>(
        held, given);
}

/// A turn of a loop would cost a good part of what an element does.
template <typename Visit>
void forElements(uint32_t count, Visit visit) {
  constexpr uint32_t kAtOnce = 8;
  uint32_t done = 0;
  for (; done + kAtOnce <= count; done += kAtOnce) {
#pragma GCC unroll 8
    for (uint32_t i = 0; i < kAtOnce; ++i)
      visit(done + i);
  }
  for (; done < count; ++done)
    visit(done);
}

class Worker {
public:
  void gather(uint32_t row, uint32_t first) {
    const uint32_t count = std::min(plan.piece, plan.indices - first);
    const uint32_t from = rowIn(plan, kSource, row);
    startRead<kIndex>(row, first, count, indices);
    if constexpr (kTask == Task::GatherFromRow)
      startRead<kSource>(from, 0, plan.width, source);
    awaitReads();
    if constexpr (kTask == Task::GatherFromRow) {
      forElements(count, [&](uint32_t i) { result[i] = source[checked(indices[i], plan.width)]; });
    } else {
      for (uint32_t done = 0; done < count; done += kGrain) {
        const uint32_t batch = std::min(kGrain, count - done);
        for (uint32_t i = 0; i < batch; ++i)
          startRead<kSource>(from, checked(indices[done + i], plan.width), 1, source + i * kInRead);
        awaitReads();
        for (uint32_t i = 0; i < batch; ++i)
          result[done + i] = source[i * kInRead + indices[done + i] % kInRead];
        fence();
      }
    }
    fence();
    startWrite<kResult>(row, first, count, result);
  }

  void scatter(uint32_t row, uint32_t first) {
    const uint32_t count = std::min(plan.piece, plan.width - first);
    const uint32_t indexRow = rowIn(plan, kIndex, row);
    startRead<kInput>(row, first, count, result);
    for (uint32_t done = 0; indexRow != kNoRow && done < plan.indices; done += kChunk) {
      const uint32_t batch = std::min(kChunk, plan.indices - done);
      startRead<kIndex>(indexRow, done, batch, indices);
      startRead<kSource>(rowIn(plan, kSource, row), done, batch, source);
      awaitReads();
      const auto put = [&](uint32_t i, Element given) {
        const uint32_t index = indices[i];
        if (const uint32_t place = index - first; place < count)
          result[place] = meet(result[place], given);
        else
          checked(index, plan.width);
      };
      // A load from L1 is slow, and brings a whole word as quickly as a part.
      constexpr uint32_t kInWord = 4 / sizeof(Element);
      forElements(batch / kInWord, [&](uint32_t i) {
        const uint32_t word = reinterpret_cast<const uint32_t*>(source)[i];
#pragma GCC unroll 4
        for (uint32_t part = 0; part < kInWord; ++part)
          put(i * kInWord + part, word >> 8 * sizeof(Element) * part);
      });
      for (uint32_t i = batch - batch % kInWord; i < batch; ++i)
        put(i, source[i]);
      fence();
    }
    awaitReads();
    startWrite<kResult>(row, first, count, result);
  }

  const Indexing plan = recordAt<Indexing>(kTensors);

private:
  static constexpr uint32_t kInRead = kAlignment / sizeof(Element);

  Memory memory;
  Element* const result = memory.take<Element>(plan.piece);
  Index* const indices = memory.take<Index>(kTask == Task::Scatter ? kChunk : plan.piece);
  Element* const source = memory.take<Element>(0); ///< It has the rest.
};

} // namespace

void kernel_main() {
  Worker worker;
  const Indexing& plan = worker.plan;
  forJobs([&](uint32_t job) {
    if constexpr (kTask == Task::Scatter)
      worker.scatter(job / plan.pieces, job % plan.pieces * plan.piece);
    else
      worker.gather(job / plan.pieces, job % plan.pieces * plan.piece);
  });
}
