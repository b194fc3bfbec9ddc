// The registers between unpack, math and pack, and what the inits have set.
#pragma once

#include "tensix/Command.h"
#include "tensix/races/Knowledge.h"

#include <optional>

namespace tw::tensix {

struct CircularBuffer;

/// The data behind a core's compute registers.
struct Registers {
  /// A matmul step reads at most rows + columns tiles.
  static constexpr uint32_t kSourceTiles = kDstSlots + 1;

  alignas(64) std::byte dst[kDstSlots][kSlotBytes];
  /// Operands are normally read where they lie in L1. They are copied here if their pages are
  /// popped before math has taken them.
  std::byte source[2][kSourceTiles * kSlotBytes];
};

/// What the latest inits have set on one of unpack, math and pack.
struct EngineSetup {
  bool started = false;
  uint32_t operation = 0;
  bool transposed = false;
};

struct ComputeUnit {
  /// One bank of SrcA and SrcB, filled by unpack and emptied by math.
  struct SourceBank {
    Command command;                         ///< With its operands; math adds the destination.
    const CircularBuffer* bufferA = nullptr; ///< Null once the operand has been copied out.
    const CircularBuffer* bufferB = nullptr;
    Handover changed;
  };

  struct Section {
    uint32_t written = 0; ///< A bit for each slot.
    Handover changed;     ///< When it was last committed or released.
  };

  EngineSetup unpack, math, pack;
  const CircularBufferSpec* srcA = nullptr; ///< The buffers whose formats are configured.
  const CircularBufferSpec* srcB = nullptr;
  const CircularBufferSpec* packTarget = nullptr;
  std::optional<uint32_t> sfpuFunction;
  bool packAccumulates = false;
  abi::Part packPart = abi::Part::Whole;

  std::array<SourceBank, 2> banks;
  uint64_t banksFilled = 0;
  uint64_t banksEmptied = 0;

  ComputeConfig config;
  uint32_t capacity = 0;
  uint32_t sectionCount = 0;
  std::array<Section, 2> sections;
  uint64_t committed = 0;
  uint64_t released = 0;
  bool mathHoldsDst = false;
  bool packHoldsDst = false;
  Registers* registers = nullptr;

  /// `turn` is `committed` for math's section and `released` for pack's.
  Section& section(uint64_t turn) { return sections[turn & (sectionCount - 1)]; }
  std::byte* slot(uint64_t turn, uint32_t index) const {
    return registers->dst[(turn & (sectionCount - 1)) * capacity + index];
  }
};

} // namespace tw::tensix
