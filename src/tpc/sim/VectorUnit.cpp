// The vector unit. Highway compiles this file once for each SIMD width, and picks the host's best.
// The loops are plain ones over the functions of Lanes.h, which the compiler vectorises, so every
// width gives the same bits.

#include "tpc/isa/Floats.h"
#include "tpc/sim/Core.h"
#include "tpc/sim/Handlers.h"
#include "tpc/sim/Lanes.h"
#include "tpc/sim/Monitor.h"

#include <cstring>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "tpc/sim/VectorUnit.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

#include "tpc/sim/SmallFloats-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tw::tpc::sim::HWY_NAMESPACE {

constexpr uint32_t kWords = kVectorBytes / file::kWord;

struct Lanewise {
  template <auto Function>
  [[gnu::flatten]] static void run(Core& core, const Step& step) {
    using In = Signature<decltype(Function)>::In;
    using Out = Signature<decltype(Function)>::Out;
    const Mode mode{step.mode, core.rounder};
    const Out* c = core.at<Out>(step.c);
    Out* dest = core.at<Out>(step.dest);
    if constexpr (sizeof(In) == sizeof(Out)) {
      const In* a = core.at<In>(step.a);
      const In* b = core.at<In>(step.b);
      // Two registers are the same or apart, so no lane depends on another.
#pragma clang loop vectorize(assume_safety)
      for (uint32_t i = 0; i < kVectorBytes / sizeof(In); ++i)
        dest[i] = Function(a[i], b[i], c[i], mode);
    } else {
      std::array<uint32_t, kWords> a;
      std::array<uint32_t, kWords> b;
      std::memcpy(a.data(), core.at(step.a), kVectorBytes);
      std::memcpy(b.data(), core.at(step.b), kVectorBytes);
#pragma clang loop unroll(disable)
      for (unsigned shift = 0; shift < 32; shift += kWidth<In>, c += kWords, dest += kWords) {
#pragma clang loop vectorize(assume_safety)
        for (uint32_t i = 0; i < kWords; ++i)
          dest[i] = Function(fromBits<In>(a[i] >> shift), fromBits<In>(b[i] >> shift), c[i], mode);
      }
    }
  }
};

/// Not a call of the C library, whose stores may be narrower than the loads that follow.
HWY_INLINE void copyVector(std::byte* to, const std::byte* from) {
  __builtin_memcpy_inline(to, from, kVectorBytes);
}

HWY_INLINE void fillVector(uint32_t* to, uint32_t word) { std::fill_n(to, kWords, word); }

void copy(Core& core, const Step& step) { copyVector(core.at(step.dest), core.at(step.a)); }

template <typename T>
void broadcast(Core& core, const Step& step) {
  fillVector(core.at<uint32_t>(step.dest),
             static_cast<T>(core.word(step.a)) * (UINT32_MAX / std::numeric_limits<T>::max()));
}

void blend(Core& core, const Step& step) {
  const uint32_t* a = core.at<uint32_t>(step.a);
  const uint32_t* b = core.at<uint32_t>(step.b);
  const uint32_t* c = core.at<uint32_t>(step.c);
  auto* dest = core.at<uint32_t>(step.dest);
#pragma clang loop vectorize(assume_safety)
  for (uint32_t i = 0; i < kWords; ++i)
    dest[i] = (a[i] & c[i]) | (b[i] & ~c[i]);
}

/// Kernels walk down columns, in strides that the host's own prefetcher does not follow. A stride
/// of a power of two fills one set of the first cache at once, so the lines are left in the second.
HWY_INLINE void prefetchAhead(Descriptor& tensor, uint64_t offset) {
  constexpr uint64_t kAhead = 8;
  constexpr int kSecondLevel = 2;
  const uint64_t next = offset + kAhead * (offset - tensor.previous);
  tensor.previous = offset;
  if (next >= tensor.readLimit)
    return;
  for (uint32_t line = 0; line < kVectorBytes; line += kDualGroupBytes)
    __builtin_prefetch(tensor.data + next + line, 0, kSecondLevel);
  __builtin_prefetch(tensor.data + next + kVectorBytes - 1, 0, kSecondLevel);
}

void loadWholeVector(Core& core, const Step& step) {
  Descriptor& tensor = core.descriptors[step.mode];
  const uint64_t offset = tensor.offsetOf(core.at<uint32_t>(step.a), tensor.lanes);
  if (offset >= tensor.readLimit) {
    loadTensor(core, step);
    return;
  }
  prefetchAhead(tensor, offset);
  copyVector(core.at(step.dest), core.monitor->load({step, *tensor.array, tensor.data + offset,
                                                     kVectorBytes, tensor.type}));
  core.bytesRead += kVectorBytes;
}

void storeWholeVector(Core& core, const Step& step) {
  Descriptor& tensor = core.descriptors[step.mode];
  const uint64_t offset = tensor.offsetOf(core.at<uint32_t>(step.a), tensor.lanes);
  if (offset >= tensor.writeLimit) {
    storeTensor(core, step);
    return;
  }
  prefetchAhead(tensor, offset);
  core.monitor->store({step, *tensor.array, tensor.data + offset, kVectorBytes, tensor.type},
                      core.at(step.c));
  copyVector(tensor.data + offset, core.at(step.c));
  core.bytesWritten += kVectorBytes;
}

void loadElement(Core& core, const Step& step) {
  const Address& address = *core.at<Address>(step.a);
  if (!address.element || laneBytes(address.type) != file::kWord) {
    loadGlobal(core, step);
    return;
  }
  uint32_t word = 0;
  std::memcpy(
      &word,
      core.monitor->load({step, *address.array, address.element, sizeof(word), address.type}),
      sizeof(word));
  fillVector(core.at<uint32_t>(step.dest), word);
  core.bytesRead += sizeof(word);
}

void loadLocal(Core& core, const Step& step) {
  const uint32_t address = core.word(step.a) + core.word(step.b);
  if (address % kVectorBytes == 0 && address < core.vectorMemory.size())
    copyVector(core.at(step.dest),
               core.monitor->loadLocal(step, &core.vectorMemory[address], kVectorBytes));
  else
    loadVector(core, step);
}

void storeLocal(Core& core, const Step& step) {
  const uint32_t address = core.word(step.a) + core.word(step.b);
  if (address % kVectorBytes != 0 || address >= core.vectorMemory.size())
    return storeVector(core, step);
  core.monitor->storeLocal(step, &core.vectorMemory[address], kVectorBytes);
  copyVector(&core.vectorMemory[address], core.at(step.c));
}

const VectorUnit* unit() {
  static constexpr VectorUnit kUnit{
      .lanewise = laneHandler<Lanewise>,
      .convert = convert,
      .computeSmallFloats = computeSmallFloats,
      .copy = copy,
      .broadcast = {broadcast<uint8_t>, broadcast<uint16_t>, broadcast<uint32_t>},
      .blend = blend,
      .loadTensor = loadWholeVector,
      .storeTensor = storeWholeVector,
      .loadElement = loadElement,
      .loadLocal = loadLocal,
      .storeLocal = storeLocal};
  return &kUnit;
}

} // namespace tw::tpc::sim::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tw::tpc::sim {

HWY_EXPORT(unit);

const VectorUnit& vectorUnit() { return *HWY_DYNAMIC_DISPATCH(unit)(); }

} // namespace tw::tpc::sim
#endif
