// DST allocation for one tile's program, as an algorithm on plain data.
//
// Nodes are placed in order, and a slot is free again after its value's last use. When a node does
// not fit, the section ends: every live value is spilled, and the next section reloads each when
// it is needed. So any program can be planned, provided that its widest node fits on its own.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

namespace tw::ttl {

struct DstNode {
  enum class Kind : uint8_t {
    Leaf,       ///< Comes from outside DST, and is fetched again for each node that uses it.
    Resident,   ///< Already in slot 0; only the first node can be.
    Fresh,      ///< Adds to its slot, and so needs one that the section has not written.
    InPlace,    ///< Overwrites its one operand.
    OutOfPlace, ///< Reads all its operands, and then writes any slot.
  };

  Kind kind = Kind::Leaf;
  std::vector<uint32_t> operands; ///< Earlier nodes.
};

struct DstStep {
  enum class Kind : uint8_t {
    Run,    ///< `node`, from the slots `operands` into `slot`.
    Copy,   ///< The value of `node`, from `operands[0]` to `slot`.
    Reload, ///< The value of `node`, from `page` to `slot`.
    Spill,  ///< The value of `node`, from `slot` to `page`; only at the end of a section.
  };

  Kind kind = Kind::Run;
  uint32_t node = 0;
  uint32_t slot = 0;
  uint32_t page = 0;
  std::vector<uint32_t> operands;
};

struct DstPlan {
  std::vector<std::vector<DstStep>> sections;
  uint32_t resultSlot = 0; ///< Where the last node's value is when the last section ends.
  uint32_t footprint = 0;  ///< The most slots that a section uses.
};

/// The last node is the result. With `separateOutput`, it and the in-place chain that leads to it
/// get a slot after all others. Returns nothing if one node alone needs more than `capacity`.
std::optional<DstPlan> planDst(std::span<const DstNode> nodes, uint32_t capacity,
                               bool separateOutput);

} // namespace tw::ttl
