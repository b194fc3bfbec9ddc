#include "tpc/backend/Emit.h"

#include "tpc/isa/Encoding.h"

#include <algorithm>
#include <fmt/format.h>
#include <set>

namespace tw::tpc::mir {
namespace {

class Emitter {
public:
  Emitter(const Function& function, GeneratedCode& code)
      : function(function), code(code), object(code.object), metadata(object.metadata.emplace()) {
    metadata.march = marchCode(function.arch);
    object.symbols.push_back({"main", 0, true});
  }

  void run(const std::deque<BundledBlock>& blocks) {
    const std::vector<uint32_t> addresses = blockAddresses(function, blocks);
    for (const BundledBlock& block : blocks) {
      for (const BundledBlock::Row& row : block.rows) {
        Bundle bundle;
        for (const Timed* timed : row)
          if (timed)
            add(bundle, *timed,
                timed == &block.exit && block.label != kNoBlock ? addresses[block.label] - count
                                                                : 0);
        write(bundle);
      }
      for (int i = 0; i < block.trail; ++i)
        write({});
    }
    listRegisters();
  }

private:
  void write(const Bundle& bundle) {
    const bool isEmpty = bundle == Bundle{};
    if (isEmpty && !emptyBytes)
      emptyBytes = encode(function.arch, bundle);
    const BundleBytes bytes = isEmpty ? *emptyBytes : encode(function.arch, bundle);
    object.text.insert(object.text.end(), bytes.begin(), bytes.end());
    ++count;
  }

  void add(Bundle& bundle, const Timed& timed, uint32_t bundlesToLabel) {
    const Instr& instr = *timed.instr;
    Instruction& placed = bundle[timed.slot] = instr;
    placed.slot = timed.slot;
    for (size_t role = 0; role < kRoleCount; ++role) {
      Operand& operand = placed[Role(role)];
      if (fileSize(operand.kind) == 0 || operand.value == kNoValue)
        continue;
      operand.value = static_cast<uint8_t>(function.values[operand.value].fixed);
      for (uint32_t member = 0; member < operand.count; ++member)
        used[operand.kind].insert(operand.value + member);
    }
    if (instr.op == Op::Jmpr || instr.op == Op::Loop)
      (instr.op == Op::Loop ? placed.d : placed.a) = Operand::imm(bundlesToLabel * kBundleBytes);
    if (instr.op == Op::Halt)
      bundle[Slot::Vpu].op = Op::Halt;
    noteLine(instr, timed.slot);
    noteMetadata(instr);
  }

  void noteLine(const Instr& instr, Slot slot) {
    const SourceLocation& place = function.places[instr.place];
    if (!place.known())
      return;
    const auto file = std::ranges::find(object.files, place.file) - object.files.begin();
    if (file == std::ssize(object.files))
      object.files.push_back(place.file);
    object.lines.push_back({count, slot, static_cast<uint32_t>(file), place.line, place.column});
  }

  void noteMetadata(const Instr& instr) {
    constexpr uint32_t kEveryTensor = 0xffff;
    const uint32_t tensors = instr.access.object >= 0 && instr.access.object < 16
                                 ? 1U << instr.access.object
                                 : kEveryTensor;
    if (isLookup(instr.op) && !code.lookup) {
      code.lookup = function.places[instr.place];
      metadata.specialFunctionUsed = 1;
    }
    if (instr.has(Switch::Mmio))
      metadata.mmioUsed = 1;
    if (instr.op == Op::LdG && instr.dest.kind != Kind::V)
      metadata.scalarLd |= tensors;
    if (isTensorStore(instr.op) && instr.d.present())
      metadata.rmwStore |= tensors;
  }

  void listRegisters() {
    constexpr std::array<std::pair<Kind, const char*>, 6> kNames{{{Kind::V, "VRF"},
                                                                  {Kind::VP, "VPRF"},
                                                                  {Kind::S, "SRF"},
                                                                  {Kind::SP, "SPRF"},
                                                                  {Kind::I, "IRF"},
                                                                  {Kind::AD, "ADRF"}}};
    for (const auto& [file, title] : kNames) {
      if (used[file].empty() && (file == Kind::VP || file == Kind::AD))
        continue;
      code.usage += fmt::format("{} {} registers used:", used[file].size(), title);
      for (const uint32_t number : used[file])
        code.usage += " %" + toText(Operand::reg(file, number));
      code.usage += '\n';
    }
  }

  const Function& function;
  GeneratedCode& code;
  Object& object;
  Metadata& metadata;
  uint32_t count = 0;
  std::optional<BundleBytes> emptyBytes;
  PerFile<std::set<uint32_t>> used;
};

} // namespace

std::vector<uint32_t> blockAddresses(const Function& function,
                                     const std::deque<BundledBlock>& blocks) {
  std::vector<uint32_t> addresses(function.blocks.size());
  uint32_t next = 0;
  for (const BundledBlock& block : blocks)
    addresses[block.id] = std::exchange(next, next + block.size());
  return addresses;
}

void emit(const Function& function, const std::deque<BundledBlock>& blocks, GeneratedCode& code) {
  Emitter(function, code).run(blocks);
}

} // namespace tw::tpc::mir
