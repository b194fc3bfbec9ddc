// The registers between unpack, math and pack, and what the inits have set.
#pragma once

#include "support/TileFunctions.h"
#include "tensix/data/Command.h"
#include "tensix/run/VectorClock.h"

#include <memory>
#include <optional>
#include <vector>

namespace tw::tensix {

struct CircularBuffer;
struct TileShapes;
struct VectorUnit;

/// The data behind a core's compute registers.
struct Registers {
  /// A matmul step reads at most rows + columns tiles.
  static constexpr uint32_t kSourceTiles = kDstSlots + 1;

  alignas(64) std::byte dst[kDstSlots][kSlotBytes];
  /// Operands are normally read where they lie in L1. They are copied here if their pages are
  /// popped before math has taken them.
  std::byte source[2][kSourceTiles * kSlotBytes];
  std::byte packed[kSlotBytes]; ///< A tile on its way to rows.
  /// The vector unit's 16 registers of 32 lanes, between calls of SFPI code.
  std::byte vectors[sizeof(uint32_t) * 16 * 32];
};

/// What the latest inits have set on one of unpack, math and pack.
struct EngineSetup {
  bool started = false;
  uint32_t operation = 0;
  uint32_t options = 0;
  uint32_t site = 0;
};

/// Something that an init sets, and where it did.
template <typename T>
struct Setting {
  T value = {};
  uint32_t site = 0;
};

/// What has become of a section's slots since it was acquired: a bit for each.
struct SlotStates {
  uint32_t written = 0;
  uint32_t floats = 0; ///< Raw bits are neither this nor the next.
  uint32_t integers = 0;
  uint32_t spent = 0;         ///< Its value has been an operand for another slot.
  uint32_t takesProducts = 0; ///< It was last written by a fill, or by something that accumulates.
  /// In a 32-bit DST: a typecast has left uint16 in the upper half, where the packer reads it.
  uint32_t upperHalves = 0;
  bool reduced = false; ///< A reduction has run in the section.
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
    SlotStates slots;
    Handover changed; ///< When it was last committed or released.
  };

  /// From unpack to both math and pack.
  struct Mailbox {
    struct Message {
      uint32_t word = 0;
      Handover sent;
    };

    std::array<Message, 4> messages;
    uint64_t sent = 0;
    std::array<uint64_t, 2> read = {};
  };

  /// The latest pack to a page.
  struct Packed {
    std::optional<uint64_t> as; ///< The number of the tile among all that its buffer has held.
    bool unpackedSince = false;
  };

  EngineSetup unpack, math, pack;
  const CircularBufferSpec* srcA = nullptr; ///< The buffers whose formats are configured.
  const CircularBufferSpec* srcB = nullptr;
  const CircularBufferSpec* packTarget = nullptr;
  Setting<const TileFunction*> sfpuFunction;
  uint32_t sfpuVariant = 0; ///< What its init was told, in the bits that a call has for that.
  bool ranSoftware = false; ///< A function has run whose bits are not the chip's.
  Setting<abi::Route> unpackLayout; ///< Plain, Tilize or Untilize.
  Setting<bool> packAccumulates;
  Setting<abi::Relu> packRelu;
  uint32_t packReluLimit = 0;
  Setting<abi::Part> packPart;
  Setting<uint32_t> packRowWidth; ///< In tiles, while the packer untilizes.

  std::array<SourceBank, 2> banks;
  uint64_t banksFilled = 0;
  uint64_t banksEmptied = 0;

  ComputeConfig config;
  Arithmetic arithmetic = Arithmetic::Fast;
  uint32_t capacity = 0;
  uint32_t sectionCount = 0;
  std::array<Section, 2> sections;
  uint64_t committed = 0;
  uint64_t released = 0;
  bool mathHoldsDst = false;
  bool packHoldsDst = false;
  uint32_t mathHandshakeSite = 0; ///< Of the latest acquire or commit.
  uint32_t packHandshakeSite = 0; ///< Of the latest wait.

  Registers* registers = nullptr;
  std::shared_ptr<VectorUnit> vectorUnit; ///< Null until SFPI code runs.
  bool inVectorCall = false;              ///< Its work on DST has not yet been logged.
  std::shared_ptr<TileShapes> shapes;     ///< Null unless a buffer of the core has small tiles.
  Mailbox mailbox;
  std::vector<std::vector<Packed>> packed; ///< By buffer and page; empty until the first pack.

  /// `turn` is `committed` for math's section and `released` for pack's.
  Section& section(uint64_t turn) { return sections[turn & (sectionCount - 1)]; }
  std::byte* slot(uint64_t turn, uint32_t index) const {
    return registers->dst[(turn & (sectionCount - 1)) * capacity + index];
  }
};

} // namespace tw::tensix
