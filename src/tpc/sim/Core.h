// The state of one TPC core while it runs a box of the index space.
#pragma once

#include "tpc/sim/Array.h"
#include "tpc/sim/Numbers.h"
#include "tpc/sim/Step.h"

#include <bitset>
#include <memory>
#include <span>
#include <vector>

namespace tw::tpc::sim {

inline constexpr uint32_t kMmioBytes = 4096;

/// The types by their codes in a descriptor and in a read-modify-write word.
inline constexpr std::array kMemoryTypes{Type::I8,  Type::I16,    Type::I32,   Type::U8,
                                         Type::U16, Type::U32,    Type::BF16,  Type::F32,
                                         Type::F16, Type::F8_152, Type::F8_143};

/// A tensor's descriptor, decoded again whenever the kernel writes to it.
struct Descriptor {
  std::byte* data = nullptr;
  std::array<uint64_t, kDims> sizes{};
  std::array<uint64_t, kDims> strides{}; ///< In bytes.
  uint32_t lanes = 0;
  /// A whole vector may be read, or plainly written, at any offset below these.
  uint64_t readLimit = 0;
  uint64_t writeLimit = 0;
  uint64_t previous = 0; ///< The offset of the last such access.

  const Array* array = nullptr; ///< Null if the base address is in none.
  uint64_t base = 0;            ///< The offset of `data` in it.
  Type type = Type::None;
  uint32_t padding = 0;
  uint32_t rmw = 0; ///< As a read-modify-write word.

  bool holdsRow(const uint32_t* at) const {
    return at[1] < sizes[1] && at[2] < sizes[2] && at[3] < sizes[3] && at[4] < sizes[4];
  }
  uint64_t rowOffset(const uint32_t* at) const {
    return at[1] * strides[1] + at[2] * strides[2] + at[3] * strides[3] + at[4] * strides[4];
  }
  /// The offset of `count` elements that all lie in the tensor, or else one beyond every limit.
  uint64_t offsetOf(const uint32_t* at, uint32_t count) const {
    return holdsRow(at) && uint64_t{at[0]} + count <= sizes[0] ? rowOffset(at) + at[0] * strides[0]
                                                               : UINT64_MAX;
  }
};

/// What GEN_ADDR leaves in an address register.
struct Address {
  std::byte* element = nullptr; ///< Null outside the tensor.
  const Array* array = nullptr; ///< Null until the register is written.
  uint32_t padding = 0;
  Type type = Type::None;
  bool strays = false; ///< It has been moved out of its array, to the offset in `padding`.
};
static_assert(sizeof(Address) <= file::kAddressBytes);

struct ActiveLoop {
  uint32_t start = 0; ///< The bundle of the LOOP.
  uint32_t last = 0;  ///< That of the body's end.
  int32_t boundary = 0;
  int32_t step = 0;
  Compare compare = Compare::Less;
  bool entered = false;
  bool repeats = false;

  bool goesOn(int32_t counter) const;
};

class Monitor;

class Core {
public:
  /// Takes over the rounding mode of the calling thread, for good.
  Core(Arch arch, std::span<const uint32_t> constants, uint32_t vectorMemoryBytes,
       std::span<const Array> arrays);

  /// Every register is zero but the index space, the arguments and the descriptors.
  void reset(const Box& box, std::span<const uint32_t> scalars);

  template <typename T = std::byte>
  T* at(uint32_t offset) const {
    return reinterpret_cast<T*>(registers + offset);
  }
  uint32_t& word(uint32_t offset) const { return *at<uint32_t>(offset); }
  uint32_t& counter(uint32_t loop) const {
    return word(file::kS + (generation.firstLoopCounter + loop) * file::kWord);
  }

  bool knowsMmio(uint32_t address) const { return mmioKnown[address / file::kWord]; }
  uint32_t readMmio(uint32_t address) const { return mmio[address / file::kWord]; }
  void writeMmio(uint32_t address, uint32_t value);

  /// The array that holds a device address, if any, and the offset in it.
  std::pair<const Array*, uint64_t> locate(uint64_t address) const;
  uint64_t deviceAddress(const Array& array, uint64_t offset) const;

  /// Returns the state of an LFSR's lane, and moves it on by a whole word.
  uint32_t draw(uint32_t& state) const;

  std::byte* registers = nullptr;
  Monitor* monitor = nullptr; ///< Every access to memory goes through it.
  const Arch arch;
  const Generation& generation;
  Rounding rounding = Rounding::NearestEven;           ///< What the CSR gives conversions.
  Rounding arithmeticRounding = Rounding::NearestEven; ///< What it gives arithmetic.
  Rounder rounder;                                     ///< The same.
  int floatBias = 0;                                   ///< Of the 1-4-3 float.
  std::array<Descriptor, kMostTensors> descriptors;
  std::span<std::byte> scalarMemory;
  std::span<std::byte> vectorMemory;
  uint64_t bytesRead = 0;
  uint64_t bytesWritten = 0;

  std::array<ActiveLoop, 4> loops;
  uint32_t depth = 0;
  static constexpr uint32_t kNoJump = UINT32_MAX;
  uint32_t jumpTarget = kNoJump;
  bool halted = false;

private:
  struct alignas(kDualGroupBytes) Vector {
    std::array<std::byte, kVectorBytes> bytes;
  };

  void store(uint32_t address, uint32_t value);
  void describe(uint32_t tensor);
  void decodeDescriptor(uint32_t tensor);
  void setArithmeticRounding(uint32_t code);

  std::span<const Array> arrays;
  std::vector<Vector> fileStorage;
  std::vector<Vector> memoryStorage;
  std::array<uint32_t, kMmioBytes / file::kWord> mmio{};
  std::bitset<kMmioBytes / file::kWord> mmioKnown;
};

inline bool ActiveLoop::goesOn(int32_t counter) const {
  // For each comparison, the outcomes that satisfy it: bit 0 less, bit 1 equal, bit 2 greater.
  constexpr std::array<uint8_t, 6> kAccepted{0b100, 0b110, 0b001, 0b011, 0b010, 0b101};
  return (kAccepted[static_cast<size_t>(compare)] >>
          ((counter >= boundary) + (counter > boundary))) &
         1;
}

} // namespace tw::tpc::sim
