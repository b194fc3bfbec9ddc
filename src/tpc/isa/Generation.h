// One description of each generation of the TPC: its names, registers, memories and features. Code
// outside this folder asks these, and never which generation it has.
#pragma once

#include "tpc/isa/Set.h"

#include <array>
#include <string>
#include <string_view>

namespace tw::tpc {

enum class Arch : uint8_t { Goya, Gaudi, Gaudi2, Gaudi3 };
inline constexpr std::array kArchs{Arch::Goya, Arch::Gaudi, Arch::Gaudi2, Arch::Gaudi3};

using Archs = Set<Arch>;
inline constexpr Archs kSinceGaudi2{Arch::Gaudi2, Arch::Gaudi3};
inline constexpr Archs kBeforeGaudi2{Arch::Goya, Arch::Gaudi};
inline constexpr Archs kSinceGaudi = kSinceGaudi2 | Archs{Arch::Gaudi};
inline constexpr Archs kEveryArch = kBeforeGaudi2 | kSinceGaudi2;

enum class Feature : uint8_t {
  Bfloat16,
  SmallTypes,      ///< Half, both 8-bit floats and 4-bit integers.
  ByteProducts,    ///< 8-bit MUL and MAC, and MSAC.
  MultiplyAdd,     ///< MADD, double issue, zero points and other widths of accumulator.
  FloatClasses,    ///< FCLASS, CALC_FP_SPECIAL and BREV.
  EveryConversion, ///< CONVERT between any two types, on one lane or on all.
  ByteShiftCounts, ///< TPC-C gives CONVERT_INT* on one lane its counts as bytes.
  DivideStep,
  DivideFourSteps,
  Divide,
  IndexShifts,
  AllDualGroups, ///< `mov_dg.all`.
  WideMoves,     ///< Moves of pairs, between V and VP, and that pack dual groups.

  TwoPartLocalAddress, ///< A vector's local address is the sum of two operands.
  TensorControl,       ///< Tensor numbers in registers; partial, masked and atomic accesses.
  HardwareRegisters,   ///< Their controls are registers of their own, and not S27 to S31.
  GlobalAddressing,    ///< Addresses as numbers, and accesses that pack, squeeze or increment.
  SqueezeCounters,     ///< TPC-C sets them.
  SubLaneLookups,      ///< A narrow lookup fills one lane of each word.
  WholeLaneLookups,
  UserTables,

  ShortImmediates,
  Compression,
  PredicateBit, ///< A bit says whether a slot is predicated, so SP0 and VP0 are ordinary.

  // What the compiler has to work around.
  FaultyNearbyint,      ///< Where the exponent is -32.
  FaultyNarrowing,      ///< CONVERT from f32 to i8 and i16, at the largest values.
  InvalidateAtEntry,    ///< A kernel with no LOOKUP begins with CACHE_INVALIDATE.
  SelectiveInvalidate,  ///< That instruction names its caches.
  FlushAfterInvalidate, //
  FlushBeforeAso,       //
  LookupClobbersIndex,  ///< A 32-bit lookup may not write the register of its indices.
};

/// The generations that have it.
constexpr Archs having(Feature feature) {
  switch (feature) {
  case Feature::DivideStep:
  case Feature::TwoPartLocalAddress:
  case Feature::SubLaneLookups:
  case Feature::FaultyNearbyint:
  case Feature::FlushBeforeAso:
    return {Arch::Goya};
  case Feature::DivideFourSteps:
  case Feature::FlushAfterInvalidate:
    return {Arch::Gaudi};
  case Feature::SqueezeCounters:
    return {Arch::Gaudi2};
  case Feature::PredicateBit:
  case Feature::LookupClobbersIndex:
    return {Arch::Gaudi3};
  case Feature::ByteShiftCounts:
  case Feature::FaultyNarrowing:
    return kBeforeGaudi2;
  case Feature::ByteProducts:
    return kEveryArch - Archs{Arch::Gaudi};
  case Feature::InvalidateAtEntry:
    return kEveryArch - Archs{Arch::Gaudi3};
  case Feature::Bfloat16:
  case Feature::FloatClasses:
  case Feature::IndexShifts:
  case Feature::AllDualGroups:
  case Feature::TensorControl:
  case Feature::WholeLaneLookups:
    return kSinceGaudi;
  case Feature::SmallTypes:
  case Feature::MultiplyAdd:
  case Feature::EveryConversion:
  case Feature::Divide:
  case Feature::WideMoves:
  case Feature::HardwareRegisters:
  case Feature::GlobalAddressing:
  case Feature::UserTables:
  case Feature::ShortImmediates:
  case Feature::Compression:
  case Feature::SelectiveInvalidate:
    return kSinceGaudi2;
  }
  return {};
}

constexpr bool has(Arch arch, Feature feature) { return having(feature).has(arch); }

inline constexpr uint32_t kMostTensors = 16;
inline constexpr uint32_t kScalarArguments = 31; ///< Those that are passed in registers.
inline constexpr uint32_t kMaxLoopDepth = 4;
inline constexpr uint32_t kVectorMemoryBytes = 80 * 1024;
inline constexpr uint32_t kVectorMemoryBesideTables = 16 * 1024; ///< In a kernel with a LOOKUP.

/// The addresses that `ld_l mmio` and `st_l mmio` reach; 0 for a register that the generation lacks
/// or that is not published.
struct MmioMap {
  uint32_t descriptors, descriptorBytes, dimensionBytes;
  uint32_t rounding, conversionRounding, semaphore;
  uint32_t indexSpace = 0, kernelConfiguration = 0, initialScalars = 0;
  uint32_t lfsrPolynomial = 0;
  uint32_t asoControl = 0; ///< Its bit 0 must be set while a kernel uses ASO.
  uint32_t userTables = 0; ///< The 64-bit bases for 32, 64, 128 and 256 entries.
  uint32_t floatBias = 0;  ///< Of the 1-4-3 float.

  /// Within a descriptor, after the two words of its base address. A stride follows each size.
  static constexpr uint32_t kPadding = 0x8, kConfiguration = 0xC, kDimensions = 0x10;
  static constexpr uint32_t kPrefetchStride = 0x38;
};

struct Generation {
  Arch arch;
  std::string_view name;
  std::string_view olderName; ///< The open compiler's.
  std::string_view macros;    ///< That TPC-C defines, with spaces between them.
  uint32_t metadataVersion;   ///< That we write.
  uint32_t tensors;
  uint32_t scalarMemoryBytes;
  uint32_t scalarRegisters, indexRegisters, addressRegisters;
  uint32_t firstLoopCounter;
  uint32_t longestLatency;
  uint32_t tableNumberBits;    ///< Of a built-in table's number; the two above give its size.
  uint32_t narrowTableEntries; ///< That the lookup cache holds, if no lookup is of 32 bits.
  uint32_t rmwEnableBit;       ///< Of a read-modify-write word; the operation lies from bit 4.
  MmioMap mmio;

  constexpr bool has(Feature feature) const { return tpc::has(arch, feature); }
  constexpr bool isLoopCounter(uint32_t scalar) const {
    return scalar - firstLoopCounter < kMaxLoopDepth;
  }
  /// The S register of a scalar argument: they go around the loop counters.
  constexpr uint32_t argumentRegister(uint32_t number) const {
    return number < firstLoopCounter ? number : number + kMaxLoopDepth;
  }
  constexpr uint32_t descriptorOf(uint32_t tensor) const {
    return mmio.descriptors + tensor * mmio.descriptorBytes;
  }
  /// The tensor whose descriptor holds this MMIO address; `tensors` or more if none does.
  constexpr uint32_t tensorAt(uint32_t address) const {
    return (address - mmio.descriptors) / mmio.descriptorBytes;
  }
};

// clang-format off
inline constexpr std::array<Generation, kArchs.size()> kGenerations{{
    {.arch = Arch::Goya, .name = "goya", .olderName = "dali", .macros = "__goya__ __dali__",
     .metadataVersion = 12, .tensors = 8, .scalarMemoryBytes = 1024,
     .scalarRegisters = 36, .indexRegisters = 32, .addressRegisters = 8, .firstLoopCounter = 32,
     .longestLatency = 8, .tableNumberBits = 4, .narrowTableEntries = 256, .rmwEnableBit = 6,
     .mmio = {.descriptors = 0x400, .descriptorBytes = 0x4C, .dimensionBytes = 12,
              .rounding = 0x7FC, .conversionRounding = 0x7FC, .semaphore = 0x808}},
    {.arch = Arch::Gaudi, .name = "gaudi", .macros = "__gaudi__ __gaudi_plus__",
     .metadataVersion = 12, .tensors = kMostTensors, .scalarMemoryBytes = 1024,
     .scalarRegisters = 36, .indexRegisters = 32, .addressRegisters = 8, .firstLoopCounter = 32,
     .longestLatency = 8, .tableNumberBits = 7, .narrowTableEntries = 384, .rmwEnableBit = 6,
     .mmio = {.descriptors = 0x400, .descriptorBytes = 0x38, .dimensionBytes = 8,
              .rounding = 0x8FC, .conversionRounding = 0x8FC, .semaphore = 0x908,
              .indexSpace = 0x790, .kernelConfiguration = 0x7B8, .initialScalars = 0x7C0,
              .lfsrPolynomial = 0x918, .asoControl = 0x99C}},
    {.arch = Arch::Gaudi2, .name = "gaudi2",
     .macros = "__gaudi2__ __gaudi_plus__ __greco_plus__ __gaudi2_plus__",
     .metadataVersion = 20, .tensors = kMostTensors, .scalarMemoryBytes = 16 * 1024,
     .scalarRegisters = 36, .indexRegisters = 32, .addressRegisters = 8, .firstLoopCounter = 32,
     .longestLatency = 12, .tableNumberBits = 7, .narrowTableEntries = 384, .rmwEnableBit = 8,
     .mmio = {.descriptors = 0, .descriptorBytes = 0x50, .dimensionBytes = 8,
              .rounding = 0xD68, .conversionRounding = 0xCA8, .semaphore = 0xD74,
              .indexSpace = 0x510, .kernelConfiguration = 0x538, .initialScalars = 0x544,
              .lfsrPolynomial = 0xD80, .userTables = 0xCC0, .floatBias = 0xD64}},
    {.arch = Arch::Gaudi3, .name = "gaudi3", .olderName = "doron1",
     .macros = "__gaudi3__ __doron1__ __gaudi_plus__ __greco_plus__ __gaudi2_plus__ __gaudi3_plus__",
     .metadataVersion = 20, .tensors = kMostTensors, .scalarMemoryBytes = 16 * 1024,
     .scalarRegisters = 64, .indexRegisters = 64, .addressRegisters = 16, .firstLoopCounter = 12,
     .longestLatency = 12, .tableNumberBits = 7, .narrowTableEntries = 384, .rmwEnableBit = 8,
     .mmio = {.descriptors = 0, .descriptorBytes = 0x50, .dimensionBytes = 8,
              .rounding = 0xD68, .conversionRounding = 0xCA8, .semaphore = 0xD74,
              .userTables = 0xCC0, .floatBias = 0xD64}},
}};
// clang-format on

constexpr const Generation& generationOf(Arch arch) {
  return kGenerations[static_cast<size_t>(arch)];
}
constexpr std::string_view name(Arch arch) { return generationOf(arch).name; }

/// Takes the value of `-march`. Throws for an unknown name, and refuses Greco and GaudiB by name.
Arch parseArch(std::string_view name);
/// "gaudi, gaudi2 or gaudi3".
std::string namesOf(Archs archs);

} // namespace tw::tpc
