// Follows marks from the unpacker through DST to the packer. Each event comes just before its
// command is logged, so that a probe sees the operands as the command will.
//
// A margin is no fault by itself: kernels compute on whole tiles, and most results of that fall
// into the output's padding or are dropped by a broadcast. So a margin only remembers its first
// doubtful use, and is reported when a reduction, a matmul or a tensor's data then takes it in.
#pragma once

#include "tensix/data/numerics/Probe.h"
#include "tensix/observe/validity/PageMarks.h"

namespace tw::tensix {

class TileMarks {
public:
  TileMarks(Machine& machine, Findings& findings, ElementSets& sets, PageMarks& pages)
      : machine(machine), findings(findings), sets(sets), pages(pages) {}

  void start();

  void on(const Processor& self, const event::Unpacks& event);
  void on(const Processor& self, const event::UnpacksRows& event);
  void on(const Processor& self, const event::RunsFpu& event);
  void on(const Processor& self, const event::RunsSfpu& event);
  void on(const Processor& self, const event::RunsVector& event);
  void on(const Processor& self, const event::Packs& event);

private:
  using Bank = std::array<Marks, kDstSlots + 1>;
  struct Registers {
    std::array<Marks, kDstSlots> slots;
    std::array<Bank, 2> banks;
  };
  /// A bit for each slot and bank that has marks. The entries of the others are out of date.
  struct Marked {
    uint16_t slots = 0;
    uint8_t banks = 0;
  };

  struct Operand {
    Marks marks;
    const std::byte* bytes = nullptr; ///< Null if no probe can see them.
    DataFormat format = DataFormat::Float32;
    TileShape tile;
  };

  const Marks& slotAt(const Processor& self, const std::byte* slot) const;
  void setSlot(const Processor& self, const std::byte* slot, const Marks& marks);
  void setOperand(const Processor& self, size_t bank, size_t index, const Marks& marks);
  Marks unwrittenSlot(const Processor& self);
  Marks used(const Processor& self, Marks marks);
  Margin unite(Margin a, Margin b);
  Marks unite(const Marks& a, const Marks& b);

  Marks move(const Processor& self, Marks marks, const Command& command);
  /// Element by element. `question` is that of a sum, a maximum or a minimum.
  Marks combine(const Processor& self, Operand a, Operand b, std::optional<Question> question);
  Marks select(const Processor& self, const Command& command);
  Marks reduce(const Processor& self, const Command& command, const Marks& data,
               const Marks& scaler);
  Marks resultOf(const Processor& self, const Command& command, const Marks& first,
                 const Marks& second, bool written);
  Marks cutToTile(const Processor& self, Marks marks, const Command& pack);
  void multiply(const Processor& self, const Command& command, const Bank* bank);

  Machine& machine;
  Findings& findings;
  ElementSets& sets;
  PageMarks& pages;
  std::vector<Registers> registers; ///< By node, as is the next.
  std::vector<Marked> marked;
};

} // namespace tw::tensix
