#include "tpc/backend/Emit.h"

#include "tpc/isa/Text.h"

#include <algorithm>
#include <fmt/format.h>
#include <set>

namespace tw::tpc::mir {
namespace {

class Emitter {
public:
  Emitter(const Function& function, std::span<const LoopReport> reports, GeneratedCode& code)
      : function(function), reports(reports), code(code), object(code.object),
        metadata(object.metadata.emplace(Metadata::of(function.arch))) {
    object.symbols.push_back({"main", 0, true});
  }

  void run(const std::deque<BundledBlock>& blocks, bool compresses) {
    const std::vector<uint32_t> firstBundles = blockAddresses(function, blocks);
    const Outline empty = outlineOf(function.arch, {});
    for (const BundledBlock& block : blocks) {
      for (const BundledBlock::Row& row : block.rows) {
        Bundle bundle;
        std::optional<uint32_t> target;
        for (const Timed* timed : row) {
          if (timed)
            add(bundle, *timed);
          if (timed == &block.exit && block.label != kNoBlock)
            target = firstBundles[block.label];
          if (timed)
            noteFacts(*timed, block.id);
        }
        if (bundle != Bundle{})
          filled.emplace_back(outlines.size(), bundle);
        outlines.push_back({outlineOf(function.arch, bundle).kind, target});
      }
      outlines.insert(outlines.end(), std::max(block.trail, 0), empty);
    }
    write(placeBundles(function.arch, outlines, compresses));
    listRegisters();
  }

private:
  void write(const std::vector<uint32_t>& addresses) {
    const BundleBytes empty = encode(function.arch, {});
    auto next = filled.begin();
    for (uint32_t index = 0; index < outlines.size(); ++index) {
      BundleBytes bytes = empty;
      if (next != filled.end() && next->first == index) {
        Bundle& bundle = (next++)->second;
        Instruction& branch = bundle[Slot::Spu];
        if (const std::optional<uint32_t> target = outlines[index].target)
          (branch.op == Op::Loop ? branch.d : branch.a) =
              Operand::imm(addresses[*target] - addresses[index]);
        bytes = encode(function.arch, bundle);
      }
      appendBundle(function.arch, object.text, bytes, addresses[index + 1] - addresses[index]);
    }
  }

  void add(Bundle& bundle, const Timed& timed) {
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
    object.lines.push_back({static_cast<uint32_t>(outlines.size()), slot,
                            static_cast<uint32_t>(file), place.line, place.column});
  }

  void noteFacts(const Timed& timed, BlockId block) {
    Facts facts = timed.instr->facts;
    const Op op = timed.instr->op;
    const int32_t loop =
        function.blocks[op == Op::Loop ? function.blocks[block].exit.target : block].report;
    if ((op == Op::Loop || isJump(op)) && loop >= 0) {
      const LoopReport& report = reports[loop];
      facts.copies = report.copies > 1 ? report.copies : 0;
      if (op == Op::Loop && report.stages != 0) {
        facts.pipeline = loop + 1;
        facts.unroll = report.unroll;
        facts.lookahead = report.lookahead;
      }
    }
    if (facts != Facts{})
      object.facts.push_back({static_cast<uint32_t>(outlines.size()), timed.slot, facts});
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
    if (instr.op == Op::LdG && instr.dest.kind != Kind::V && instr.dest.kind != Kind::VP)
      metadata.scalarLd |= tensors;
    if (isStore(instr.op) && instr.d.present())
      metadata.rmwStore |= tensors;
    if (metadata.version == Metadata{}.version)
      return;
    if (instr.op == Op::GenAddr)
      metadata.genAddrTensorMask |= 1U << instr.b.value;
    if (is(instr.op, OpClass::Tensor) && !instr.b.isImm())
      metadata.regIDUsed = 1;
    if (isStore(instr.op) &&
        (instr.e.present() || instr.op == Op::StTnsrScalar || instr.op == Op::StTnsrSqueeze))
      metadata.partialStore |= tensors;
    if (instr.op == Op::StG)
      metadata.scalarStore |= tensors;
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
  std::span<const LoopReport> reports;
  GeneratedCode& code;
  Object& object;
  Metadata& metadata;
  std::vector<Outline> outlines;
  std::deque<std::pair<uint32_t, Bundle>> filled; ///< The bundles that are not empty, by number.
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

void emit(const Function& function, const std::deque<BundledBlock>& blocks,
          std::span<const LoopReport> reports, bool compresses, GeneratedCode& code) {
  Emitter(function, reports, code).run(blocks, compresses);
}

} // namespace tw::tpc::mir
