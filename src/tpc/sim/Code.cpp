#include "tpc/sim/Code.h"

#include "support/Text.h"
#include "tpc/isa/Text.h"

#include <fmt/format.h>

namespace tw::tpc::sim {
namespace {

/// Without the disassembler's double spaces.
std::string compact(Arch arch, const Instruction& instruction) {
  if (instruction.isNop())
    return "nop";
  std::string text = toText(arch, instruction);
  const auto areSpaces = [](char first, char second) { return first == ' ' && second == ' '; };
  text.erase(std::unique(text.begin(), text.end(), areSpaces), text.end());
  return text.substr(0, text.find_last_not_of(' ') + 1);
}

} // namespace

Code::Code(Arch arch, Object given, std::string path)
    : arch(arch), object(std::move(given)), path(std::move(path)),
      addresses(bundleAddresses(arch, object.text)), bundles(addresses.size() - 1) {
  uint32_t open = kNoLoop;
  for (uint32_t index = 0; index < size(); ++index) {
    DecodedBundle& bundle = bundles[index];
    Decoded decoded = decode(
        arch,
        expand(arch, std::span(object.text)
                         .subspan(addresses[index], addresses[index + 1] - addresses[index])));
    bundle.error = std::move(decoded.error);
    if (bundle.error.empty())
      bundle.slots = decoded.bundle.slots;
    for (size_t slot = 0; slot < kSlots.size(); ++slot)
      if (!bundle.slots[slot].isNop())
        bundle.effects[slot] = effects(arch, bundle.slots[slot]);

    while (open != kNoLoop && loops[open].last < index)
      open = loops[open].outer;
    bundle.loop = open != kNoLoop && index < loops[open].first() ? loops[open].outer : open;
    if (bundle.control().op != Op::Loop)
      continue;
    const uint32_t last = bundleFrom(index, bundle.control().d.value).value_or(0) - 1;
    if (last >= index + 2 && last < size()) {
      bundles[last].endsLoop = true;
      loops.push_back({index, last, open});
      open = loops.size() - 1;
    }
  }
}

std::optional<uint32_t> Code::bundleFrom(uint32_t bundle, uint32_t bytes) const {
  return bundleAt(std::span(addresses).first(size()), addresses[bundle] + bytes);
}

std::optional<uint32_t> Code::targetOf(uint32_t bundle) const {
  const Instruction& jump = bundles[bundle].control();
  if (!isJump(jump.op) || !jump.a.isImm())
    return std::nullopt;
  return bundleFrom(jump.op == Op::Jmpr ? bundle : 0, jump.a.value);
}

std::string Code::describe(uint32_t bundle, Slot slot) const {
  return concat('\'', compact(arch, bundles[bundle][slot]), "' in bundle ", bundle);
}

Diagnostic Code::blame(uint32_t bundle, Slot slot, const std::string& cause,
                       std::string hint) const {
  return {.location = object.locate(bundle, slot),
          .message = concat(describe(bundle, slot), ' ', cause),
          .hint = std::move(hint)};
}

const std::string& Code::listing() const {
  std::call_once(listed, [this] {
    for (uint32_t index = 0; index < size(); ++index) {
      std::string line = bundles[index].error;
      if (line.empty())
        for (const Instruction& instruction : bundles[index].slots)
          line += (line.empty() ? "" : "; ") + compact(arch, instruction);
      text += fmt::format("{:4}: {}\n", index, line);
    }
  });
  return text;
}

uint8_t overlap(const Write& write, const Operand& reg, uint8_t dims) {
  if (write.reg.kind != reg.kind)
    return 0;
  if (reg.kind == Kind::I)
    return write.reg.value == reg.value ? write.dims & dims : 0;
  uint8_t shared = 0;
  for (uint32_t i = 0; i < reg.count; ++i)
    shared |= (reg.value + i - write.reg.value < write.reg.count) << i;
  return shared;
}

} // namespace tw::tpc::sim
